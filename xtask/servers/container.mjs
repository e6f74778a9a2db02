// Creates a container in Azurite, which has no option for it.
import { createHmac } from "node:crypto";

const [endpoint, account, key, container] = process.argv.slice(2);
const url = new URL(`${endpoint}/${container}?restype=container`);
const headers = { "x-ms-date": new Date().toUTCString(), "x-ms-version": "2023-11-03" };
// A shared key signs the method, eleven standard headers, the others and the resource.
const signed = [
  "PUT",
  ...Array(11).fill(""),
  ...Object.entries(headers).map((header) => header.join(":")),
  `/${account}${url.pathname}`,
  "restype:container",
];
const signature = createHmac("sha256", Buffer.from(key, "base64")).update(signed.join("\n")).digest("base64");
const authorization = `SharedKey ${account}:${signature}`;
const response = await fetch(url, { method: "PUT", headers: { ...headers, authorization } });
if (!response.ok) throw new Error(await response.text());

//! Digests and AES.

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit, consts::U16};
use aes::{Aes128, Aes192, Aes256, Block};
use sha2::Digest;

use crate::kit::*;
use crate::scalar::arguments::{Count, TextOrBinary, bytes_of, require};
use crate::scalar::binary::write_hex;
use crate::scalar::memo::Memo;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["md5"], "md5(str | binary)", "The MD5 digest, in hexadecimal.", 1..=1, |call| {
        hex_digest::<md5::Md5>(&call, HiveType::String)
    }),
    Definition::scalar(&["sha1", "sha"], "sha1(str | binary)", "The SHA-1 digest, in hexadecimal.", 1..=1, |call| {
        hex_digest::<sha1::Sha1>(&call, HiveType::String)
    }),
    Definition::scalar(
        &["sha2"],
        "sha2(str | binary, bits)",
        "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and other sizes give NULL.",
        2..=2,
        |call| {
            <(TextOrBinary, Count)>::convert_from(&call, 0)?;
            match call.constant_integer(1)? {
                // Hive asks Java for "SHA-" and the number.
                Some(1) => hex_digest::<sha1::Sha1>(&call, HiveType::String),
                Some(224) => hex_digest::<sha2::Sha224>(&call, HiveType::String),
                Some(0 | 256) => hex_digest::<sha2::Sha256>(&call, HiveType::String),
                Some(384) => hex_digest::<sha2::Sha384>(&call, HiveType::String),
                Some(512) => hex_digest::<sha2::Sha512>(&call, HiveType::String),
                _ => Ok(TypedExpr::null_of(&HiveType::String)),
            }
        },
    ),
    Definition::scalar(&["crc32"], "crc32(str | binary)", "The CRC-32 checksum.", 1..=1, |call| {
        call.kernel(HiveType::BigInt, vec![bytes_of(&call, 0)?], |batch| {
            let fresh = crc32fast::Hasher::new();
            batch.map(Bytes, |bytes| {
                let mut hasher = fresh.clone();
                hasher.update(bytes);
                Some(i64::from(hasher.finalize()))
            })
        })
    }),
    Definition::scalar(
        &["aes_encrypt"],
        "aes_encrypt(str | binary, key)",
        "Encrypts with AES in ECB mode and PKCS #5 padding. NULL unless the key has 16, 24 or 32 bytes.",
        2..=2,
        |call| aes(&call, encrypt),
    ),
    Definition::scalar(
        &["aes_decrypt"],
        "aes_decrypt(binary, key)",
        "Undoes aes_encrypt, or gives NULL.",
        2..=2,
        |call| {
            require(&call, 0, "binary", |given| *given == HiveType::Binary)?;
            aes(&call, decrypt)
        },
    ),
];

pub(in crate::scalar) fn hex_digest<D: Digest + 'static>(call: &Call, result: HiveType) -> Result<TypedExpr> {
    call.kernel(result, vec![bytes_of(call, 0)?], |batch| {
        batch.map_text(Bytes, |bytes, out| write_hex::<false>(&D::digest(bytes), out))
    })
}

/// AES under a key of any size.
trait Cipher {
    fn encrypt(&self, blocks: &mut [Block]);
    fn decrypt(&self, blocks: &mut [Block]);
}

impl<C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt> Cipher for C {
    fn encrypt(&self, blocks: &mut [Block]) {
        self.encrypt_blocks(blocks);
    }

    fn decrypt(&self, blocks: &mut [Block]) {
        self.decrypt_blocks(blocks);
    }
}

fn cipher(key: &[u8]) -> Option<Box<dyn Cipher>> {
    Some(match key.len() {
        16 => Box::new(Aes128::new_from_slice(key).ok()?),
        24 => Box::new(Aes192::new_from_slice(key).ok()?),
        _ => Box::new(Aes256::new_from_slice(key).ok()?),
    })
}

fn aes(
    call: &Call,
    apply: impl Fn(&dyn Cipher, &mut Vec<u8>) -> Option<()> + Send + Sync + 'static,
) -> Result<TypedExpr> {
    call.kernel(HiveType::Binary, <(TextOrBinary, TextOrBinary)>::convert_from(call, 0)?, move |batch| {
        let mut ciphers = Memo::new();
        batch.try_map_bytes((Bytes, Bytes), |(bytes, key), out| {
            out.extend_from_slice(bytes);
            Ok(ciphers.get(key, |key| Ok(cipher(key)))?.as_deref().and_then(|cipher| apply(cipher, out)))
        })
    })
}

fn encrypt(cipher: &dyn Cipher, bytes: &mut Vec<u8>) -> Option<()> {
    let padding = 16 - bytes.len() % 16;
    bytes.resize(bytes.len() + padding, padding as u8);
    cipher.encrypt(Block::slice_as_chunks_mut(bytes).0);
    Some(())
}

fn decrypt(cipher: &dyn Cipher, bytes: &mut Vec<u8>) -> Option<()> {
    let (blocks, []) = Block::slice_as_chunks_mut(bytes) else { return None };
    cipher.decrypt(blocks);
    let Some(&padding) = bytes.last() else { return Some(()) };
    let length = (1..=16).contains(&padding).then(|| bytes.len() - usize::from(padding))?;
    bytes[length..].iter().all(|&byte| byte == padding).then(|| bytes.truncate(length))
}

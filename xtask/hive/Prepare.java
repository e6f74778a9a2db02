import java.io.File;
import java.util.Arrays;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.w3c.dom.NodeList;

/**
 * Writes package.jdo, which maps the metastore's classes to tables. Hive 4.1 publishes the classes
 * without it, so this takes Hive 4.0's, drops the fields that 4.1's classes lack, and puts
 * columns.jdo in the place of the one class that changed more than that.
 */
public class Prepare {
  private static final String MODEL = "org.apache.hadoop.hive.metastore.model.";

  /** Takes the address of Hive 4.0's file, the path of columns.jdo and the path to write. */
  public static void main(String[] args) throws Exception {
    DocumentBuilderFactory parsers = DocumentBuilderFactory.newDefaultInstance();
    parsers.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
    Document mapping = parsers.newDocumentBuilder().parse(args[0]);
    NodeList fields = mapping.getElementsByTagName("field");
    for (int i = fields.getLength() - 1; i >= 0; i--) {
      Element field = (Element) fields.item(i);
      Element owner = (Element) field.getParentNode();
      if (owner.getTagName().equals("class") && !has(owner.getAttribute("name"), field.getAttribute("name"))) {
        owner.removeChild(field);
      }
    }
    Node old = (Node) XPathFactory.newDefaultInstance().newXPath()
        .evaluate("//class[@name='MColumnDescriptor']", mapping, XPathConstants.NODE);
    NodeList classes = parsers.newDocumentBuilder().parse(new File(args[1])).getElementsByTagName("class");
    for (int i = 0; i < classes.getLength(); i++) {
      old.getParentNode().insertBefore(mapping.importNode(classes.item(i), true), old);
    }
    old.getParentNode().removeChild(old);
    TransformerFactory.newDefaultInstance().newTransformer()
        .transform(new DOMSource(mapping), new StreamResult(new File(args[2])));
  }

  private static boolean has(String owner, String field) throws ClassNotFoundException {
    return Arrays.stream(Class.forName(MODEL + owner).getDeclaredFields()).anyMatch(it -> it.getName().equals(field));
  }
}

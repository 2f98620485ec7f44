package dev.copal.viewer;

import static org.eclipse.jetty.http.HttpStatus.BAD_REQUEST_400;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.copal.base.Resources;
import dev.copal.sql.text.SqlScript;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that the page can ask: the statements in {@code queries/*.sql}, each below a line {@code --
 * name: what it gives}. A {@code $parameter} becomes a literal, which filters can prune on.
 */
final class PageQueries {
  private static final List<String> SUBJECTS = List.of("run", "moment", "lists", "values");
  private static final Pattern NAMED =
      Pattern.compile("^-- (\\w+): [^\\n]*\\n(.*?);$", Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern PARAMETER = Pattern.compile("\\$([a-z_]+)");

  private final Map<String, String> templates = new HashMap<>();

  PageQueries() {
    for (String subject : SUBJECTS) {
      String script = Resources.text(PageQueries.class, "queries/" + subject + ".sql");
      NAMED.matcher(script).results().forEach(m -> templates.put(m.group(1), m.group(2)));
    }
  }

  String sql(String name, JsonObject parameters) throws HttpRefusal {
    String template = templates.get(name);
    if (template == null) {
      throw new HttpRefusal(BAD_REQUEST_400, "there is no such query");
    }
    StringBuilder sql = new StringBuilder();
    Matcher parameter = PARAMETER.matcher(template);
    while (parameter.find()) {
      JsonElement value = parameters.get(parameter.group(1));
      if (value == null) {
        throw new HttpRefusal(BAD_REQUEST_400, name + " needs " + parameter.group(1));
      }
      parameter.appendReplacement(sql, Matcher.quoteReplacement(literal(value)));
    }
    return parameter.appendTail(sql).toString();
  }

  private static String literal(JsonElement value) throws HttpRefusal {
    return switch (value) {
      case JsonNull _ -> "NULL";
      case JsonPrimitive text when text.isString() -> SqlScript.quote(text.getAsString());
      case JsonPrimitive truth when truth.isBoolean() -> truth.toString();
      case JsonPrimitive number -> integer(number.getAsString());
      case JsonArray array -> {
        List<String> elements = new ArrayList<>();
        for (JsonElement element : array) {
          elements.add(literal(element));
        }
        yield "[" + String.join(", ", elements) + "]";
      }
      default -> throw new HttpRefusal(BAD_REQUEST_400, "a parameter cannot be an object");
    };
  }

  private static String integer(String digits) throws HttpRefusal {
    try {
      return "('" + Long.parseLong(digits) + "'::BIGINT)";
    } catch (NumberFormatException _) {
      throw new HttpRefusal(BAD_REQUEST_400, digits + " is not a 64-bit integer");
    }
  }
}

package dev.copal.viewer;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** The page's files and its libraries, from the class path. */
final class Assets {
  private static final String WEBJARS = "/META-INF/resources/webjars/";
  private static final Pattern OWN = Pattern.compile("([a-z]+/)?[a-z-]+\\.(html|css|js|svg)");
  private static final Pattern PRISM = Pattern.compile("lib/(prism-[a-z]+)\\.js");

  private static final Map<String, String> UPLOT =
      Map.of("lib/uplot.js", "uPlot.esm.js", "lib/uplot.css", "uPlot.min.css");

  private Assets() {}

  static byte[] read(String name) throws IOException, HttpRefusal {
    String resource = resourceOf(name);
    try (InputStream in = resource == null ? null : Assets.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new HttpRefusal(HttpStatus.NOT_FOUND_404, "there is no such file");
      }
      return in.readAllBytes();
    }
  }

  static String typeOf(String name) {
    return switch (name.substring(name.lastIndexOf('.') + 1)) {
      case "html" -> "text/html; charset=utf-8";
      case "css" -> "text/css; charset=utf-8";
      case "svg" -> "image/svg+xml";
      default -> "text/javascript; charset=utf-8";
    };
  }

  private static @Nullable String resourceOf(String name) {
    Matcher prism = PRISM.matcher(name);
    if (prism.matches()) {
      return WEBJARS + "prismjs/1.30.0/components/" + prism.group(1) + ".min.js";
    } else if (UPLOT.containsKey(name)) {
      return WEBJARS + "uplot/1.6.30/dist/" + UPLOT.get(name);
    }
    return OWN.matcher(name).matches() ? "page/" + name : null;
  }
}

package dev.copal.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;

/** Lets through only requests that have the token and come from this machine's own page. */
final class Guard extends Handler.Abstract {
  private static final int SECRET_BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Any port, since {@code ssh -L} may forward another. Other names could be rebound to us. */
  private static final Pattern OWN_HOST =
      Pattern.compile("(127\\.0\\.0\\.1|localhost|\\[::1])(:\\d{1,5})?");

  private static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'; trusted-types 'none'",
          "Cache-Control",
          "no-store",
          "Cross-Origin-Opener-Policy",
          "same-origin",
          "Cross-Origin-Resource-Policy",
          "same-origin",
          // With no-referrer, some browsers send "Origin: null" for the page's own requests.
          "Referrer-Policy",
          "same-origin",
          "X-Content-Type-Options",
          "nosniff");

  private final String token = secret();
  private final AtomicReference<@Nullable String> ticket = new AtomicReference<>();
  private final Routes routes;

  Guard(Routes routes) {
    this.routes = routes;
  }

  String token() {
    return token;
  }

  /** A path that redirects to the token's, once. */
  String newTicket() {
    String fresh = secret();
    ticket.set(fresh);
    return fresh;
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    HEADERS.forEach(response.getHeaders()::put);
    try {
      admit(request, response);
      callback.succeeded();
    } catch (IOException gone) {
      callback.failed(gone);
    }
    return true;
  }

  private void admit(Request request, Response response) throws IOException {
    try {
      checkSender(request);
      String[] path = request.getHttpURI().getPath().split("/", 3);
      String given = path.length > 1 ? path[1] : "";
      if (path.length == 3 && same(given, token)) {
        routes.serve(path[2], request, response);
      } else if (same(given, token) || redeems(given)) {
        response.getHeaders().put(HttpHeader.LOCATION, "/" + token + "/");
        Routes.sendText(response, HttpStatus.SEE_OTHER_303, "");
      } else {
        throw new HttpRefusal(HttpStatus.FORBIDDEN_403, "use the whole address that copal printed");
      }
    } catch (HttpRefusal refusal) {
      Routes.sendText(response, refusal.status(), refusal.reason());
    }
  }

  private static void checkSender(Request request) throws HttpRefusal {
    String host = request.getHeaders().get(HttpHeader.HOST);
    if (host == null || !OWN_HOST.matcher(host).matches()) {
      throw new HttpRefusal(HttpStatus.FORBIDDEN_403, "the Host is not this machine");
    }
    String origin = request.getHeaders().get(HttpHeader.ORIGIN);
    if (origin != null && !origin.equals("http://" + host)) {
      throw new HttpRefusal(HttpStatus.FORBIDDEN_403, "the Origin is another page");
    }
  }

  private boolean redeems(String given) {
    String valid = ticket.get();
    return valid != null && same(given, valid) && ticket.compareAndSet(valid, null);
  }

  private static boolean same(String given, String secret) {
    return MessageDigest.isEqual(secret.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  private static String secret() {
    byte[] bytes = new byte[SECRET_BYTES];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}

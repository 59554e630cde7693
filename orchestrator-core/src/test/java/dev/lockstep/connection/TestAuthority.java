package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/** A certificate authority in a folder, made with openssl as the security page shows. */
public final class TestAuthority {
    private static final String NEW_KEY = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 ";

    private final Path folder;

    public TestAuthority(Path folder) {
        this.folder = folder;
        openssl(NEW_KEY + "-subj /CN=lockstep-ca -keyout ca.key -out ca.pem");
    }

    /** Trust in this authority, with no identity. */
    public Tls trust() {
        return new Tls(folder.resolve("ca.pem"), Optional.empty());
    }

    /** Trust in this authority, and a new certificate for an IP address. */
    public Tls issue(String address) {
        String name = UUID.randomUUID().toString();
        openssl(NEW_KEY + "-subj /CN=host -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
                + " -addext subjectAltName=IP:" + address + " -keyout " + name + ".key -out " + name + ".pem");
        return Tls.of(folder.resolve("ca.pem"), folder.resolve(name + ".pem"), folder.resolve(name + ".key"))
                .orElseThrow();
    }

    public void openssl(String arguments) {
        try {
            Process process = new ProcessBuilder(("openssl " + arguments).split(" "))
                    .directory(Files.createDirectories(folder).toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.waitFor()).as(output).isZero();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}

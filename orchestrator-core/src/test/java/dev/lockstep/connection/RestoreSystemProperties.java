package dev.lockstep.connection;

import java.util.Properties;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Servers with TLS or peers are configured through system properties, which must not reach other tests. */
public final class RestoreSystemProperties implements BeforeEachCallback, AfterEachCallback {
    private Properties before;

    @Override
    public void beforeEach(ExtensionContext context) {
        before = (Properties) System.getProperties().clone();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        System.setProperties(before);
    }
}

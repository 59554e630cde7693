package dev.lockstep.connection;

import java.security.NoSuchAlgorithmException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.AppConfigurationEntry.LoginModuleControlFlag;
import javax.security.auth.login.Configuration;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.apache.zookeeper.server.auth.DigestLoginModule;
import org.jspecify.annotations.Nullable;

/**
 * Internal. The cluster's key in the forms that ZooKeeper knows: SASL logins, which get a client into our own servers,
 * and a digest identity, which owns every node on any server.
 */
public final class Credentials {
    private static final String USER = "lockstep";

    private Credentials() {}

    /** The name of a JAAS section for clients, and for the servers that admit them. */
    public static String clientLogin(ClusterKey key) {
        return login(key, "client");
    }

    /** The name of a JAAS section for the servers of an ensemble among themselves. */
    public static String peerLogin(ClusterKey key) {
        return login(key, "peer");
    }

    private static String login(ClusterKey key, String role) {
        String password = key.derive("sasl " + role);
        String name = "lockstep-" + role + "-" + key.fingerprint();
        Logins.INSTALLED.sections.putIfAbsent(
                name,
                new AppConfigurationEntry(
                        DigestLoginModule.class.getName(),
                        LoginModuleControlFlag.REQUIRED,
                        Map.of("username", USER, "password", password, "user_" + USER, password)));
        return name;
    }

    static String digestIdentity(ClusterKey key) {
        return USER + ":" + key.derive("acl");
    }

    /** An ACL that grants all permissions to holders of the key, and none to anyone else. */
    static List<ACL> acl(ClusterKey key) {
        try {
            Id owner = new Id("digest", DigestAuthenticationProvider.generateDigest(digestIdentity(key)));
            // ZooKeeper asks the list whether it contains null, for which List.of throws.
            return Collections.singletonList(new ACL(ZooDefs.Perms.ALL, owner));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this JDK has no SHA-1", e);
        }
    }

    /** Adds our sections to the JVM's one JAAS configuration, in memory, so that no password is ever in a file. */
    private static final class Logins extends Configuration {
        static final Logins INSTALLED = new Logins();

        static {
            Configuration.setConfiguration(INSTALLED);
        }

        private final Configuration others = Configuration.getConfiguration();
        private final Map<String, AppConfigurationEntry> sections = new ConcurrentHashMap<>();

        @Override
        public AppConfigurationEntry @Nullable [] getAppConfigurationEntry(String name) {
            AppConfigurationEntry ours = sections.get(name);
            return ours == null ? others.getAppConfigurationEntry(name) : new AppConfigurationEntry[] {ours};
        }
    }
}

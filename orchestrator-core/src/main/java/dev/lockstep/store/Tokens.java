package dev.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tokens that give access to dashboards. Only a token's hash is stored. It starts with its name, by which it is found. */
public final class Tokens {
    /** The name in a job's record for a dashboard's own token. */
    public static final String DASHBOARD = "dashboard";

    private static final String NAME = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}";
    private static final int RANDOM_BYTES = 24;
    private static final Pattern TOKEN = Pattern.compile("(" + NAME + ")_[0-9a-f]{" + 2 * RANDOM_BYTES + "}");
    private static final int MOST = 1_000;

    private final Tree tree;

    /** What a token allows. Each role allows what those before it do. */
    public enum Role {
        VIEWER,
        OPERATOR,
        ADMIN
    }

    /** A token as it is stored. */
    public record StoredToken(String name, Role role, String sha256, long createdAt, String createdBy) {}

    /** A token as it is listed. */
    public record TokenInfo(String name, Role role, Instant createdAt, String createdBy) {}

    public Tokens(Tree tree) {
        this.tree = tree;
    }

    /** Returns the token, which cannot be learned again. */
    public String create(String name, Role role, String by) {
        tree.sync();
        new ClusterFormat(tree).requireUpgraded("a token");
        if (!name.matches(NAME) || name.equals(DASHBOARD)) {
            throw new InvalidArgumentException(
                    "a token's name is up to 64 letters, digits, '.', '-' and '_', starts with a letter or a digit, and is not '"
                            + DASHBOARD + "'");
        }
        if (tree.children(Layout.TOKENS).size() >= MOST) {
            throw new RefusedException("a cluster has at most " + Text.count(MOST, "token"));
        }
        byte[] secret = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(secret);
        String token = name + "_" + HexFormat.of().formatHex(secret);
        try {
            tree.commit(List.of(Op.create(
                    path(name),
                    Codec.encode(new StoredToken(name, role, hash(token), System.currentTimeMillis(), by)))));
            return token;
        } catch (ConflictException e) {
            throw new RefusedException("a token is named " + name + " already; revoke it first", e);
        }
    }

    /** By name. */
    public List<TokenInfo> list() {
        tree.sync();
        return Codec.decodeAll(tree.read(Layout.below(Layout.TOKENS, tree.children(Layout.TOKENS))), StoredToken.class)
                .stream()
                .map(token -> new TokenInfo(
                        token.name(), token.role(), Instant.ofEpochMilli(token.createdAt()), token.createdBy()))
                .toList();
    }

    public void revoke(String name) {
        try {
            if (name.matches(NAME)) {
                tree.commit(List.of(Op.delete(path(name))));
                return;
            }
        } catch (ConflictException e) {
            // It is refused below.
        }
        throw new RefusedException("no token is named " + Text.printable(Text.abbreviate(name, 80)));
    }

    /** The stored token that this text is, as of now. */
    public Optional<StoredToken> find(String text) {
        Matcher token = TOKEN.matcher(text);
        if (!token.matches()) {
            return Optional.empty();
        }
        tree.sync();
        return tree.read(path(token.group(1)))
                .map(node -> Codec.decode(node, StoredToken.class))
                .filter(stored -> MessageDigest.isEqual(
                        stored.sha256().getBytes(UTF_8), hash(text).getBytes(UTF_8)));
    }

    public static String path(String name) {
        return Layout.named(Layout.TOKENS, name);
    }

    /** A token is too random to guess, so a plain hash is enough. */
    private static String hash(String token) {
        return Hashing.sha256().hashString(token, UTF_8).toString();
    }
}

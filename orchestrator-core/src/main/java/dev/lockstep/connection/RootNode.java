package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Ints;
import dev.lockstep.job.Feature;
import dev.lockstep.job.RefusedException;
import dev.lockstep.store.AccessDeniedException;
import dev.lockstep.store.Layout;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;

/** Lockstep's root: made on first use, and ever after checked for who may write it and for its format. */
final class RootNode {
    /** The newest stored format that this program reads and writes. */
    static final int FORMAT = Feature.NEWEST_FORMAT;

    private static final byte[] NOTHING = new byte[0];

    private final ZooKeeper zooKeeper;
    private final ClusterAddress address;
    private final List<ACL> acl;

    RootNode(ZooKeeper zooKeeper, ClusterAddress address) {
        this.zooKeeper = zooKeeper;
        this.address = address;
        this.acl = Credentials.acl(address.key());
    }

    void prepare() throws KeeperException, InterruptedException {
        try {
            check();
        } catch (KeeperException.NoNodeException e) {
            List<Op> layout = new ArrayList<>();
            layout.add(Op.create(address.root(), String.valueOf(FORMAT).getBytes(UTF_8), acl, CreateMode.PERSISTENT));
            for (String folder : Layout.TOP_LEVEL) {
                layout.add(Op.create(address.root() + folder, NOTHING, acl, CreateMode.PERSISTENT));
            }
            createWithParents(layout);
            check();
        }
    }

    private void check() throws KeeperException, InterruptedException {
        if (!zooKeeper.getACL(address.root(), null).equals(acl)) {
            throw new AccessDeniedException(
                    address.root() + " in ZooKeeper at " + address.hosts() + " is open to others than the holders of"
                            + " this key, who could run commands on every worker; delete it, or use another chroot",
                    null);
        }
        byte[] data = zooKeeper.getData(address.root(), false, null);
        Integer format = data == null ? null : Ints.tryParse(new String(data, UTF_8));
        if (format == null || format < 1) {
            throw new RefusedException(address.root() + " in ZooKeeper at " + address.hosts()
                    + " does not hold Lockstep's state; delete it, or use another chroot");
        }
        if (format > FORMAT) {
            throw new RefusedException("the state at " + address + " is in format " + format
                    + ", and this Lockstep knows only format " + FORMAT + "; upgrade it");
        }
    }

    /** From the bottom up, since we may have no rights in the upper parts of a chroot that exists. */
    private void createWithParents(List<Op> nodes) throws KeeperException, InterruptedException {
        if (!create(nodes)) {
            String parent = Layout.parent(nodes.get(0).getPath());
            createWithParents(List.of(Op.create(parent, NOTHING, acl, CreateMode.PERSISTENT)));
            create(nodes);
        }
    }

    /** False if the parent is missing. It does not matter if another client came first. */
    private boolean create(List<Op> nodes) throws KeeperException, InterruptedException {
        try {
            zooKeeper.multi(nodes);
            return true;
        } catch (KeeperException.NodeExistsException e) {
            return true;
        } catch (KeeperException.NoNodeException e) {
            return false;
        }
    }
}

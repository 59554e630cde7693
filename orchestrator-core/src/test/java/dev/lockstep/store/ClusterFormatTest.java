package dev.lockstep.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClusterFormatTest {

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private Tree tree;
    private ClusterFormat format;

    @BeforeEach
    void startInTheFirstFormat() throws ConflictException {
        tree = ZOOKEEPER.pinned().tree();
        tree.commit(List.of(Op.update(ClusterFormat.PATH, Bytes.of("1"))));
        format = new ClusterFormat(tree);
    }

    private void register(String name, int newestFormat) throws ConflictException {
        tree.commit(Workers.register(new WorkerInfo(
                name, name, "host", null, Map.of(), new Resources(Map.of()), null, true, newestFormat, null, false)));
    }

    private void addCandidate(String name) throws ConflictException {
        tree.commit(List.of(Op.createEphemeral(Layout.ELECTION + "/" + name, Bytes.of(name))));
    }

    @Test
    void anUpgradeIsOneWriteAndHarmlessToRepeat() throws ConflictException {
        register("new", Feature.NEWEST_FORMAT);
        addCandidate("new");
        int version = tree.read(ClusterFormat.PATH).orElseThrow().version();

        assertThat(format.upgrade()).isEqualTo(1);
        assertThat(format.upgrade()).isEqualTo(Feature.NEWEST_FORMAT);

        assertThat(format.read()).isEqualTo(Feature.NEWEST_FORMAT);
        assertThat(tree.read(ClusterFormat.PATH).orElseThrow().version()).isEqualTo(version + 1);
    }

    @Test
    void olderAgentsAndUnregisteredCandidatesAreNamed() throws ConflictException {
        register("new", Feature.NEWEST_FORMAT);
        addCandidate("new");
        register("old", 1);
        addCandidate("unregistered");

        assertThatThrownBy(format::upgrade)
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(": old, unregistered. ");
        assertThat(format.read()).isEqualTo(1);
    }
}

package dev.lockstep.coordination;

import com.google.common.base.Splitter;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.UUID;

/**
 * The content of a party's own node. Other parties write to it, so a waiting party needs to watch nothing else.
 *
 * @param parties when inside, the parties that this one must watch; when broken, those that were lost
 */
record PartyNode(State state, List<String> parties) {
    enum State {
        WAITING,
        INSIDE,
        /** Done with its work, and waiting for the others. */
        FINISHED,
        /** Every party has finished, so this one may leave. */
        DISMISSED,
        /** A party was lost before all had finished. */
        BROKEN
    }

    PartyNode(State state) {
        this(state, List.of());
    }

    /** Makes a unique id that contains {@code who}, so that a party can still be named after its node has gone. */
    static String newParty(String who) {
        return Layout.escape(Text.abbreviate(who, 80)) + "."
                + UUID.randomUUID().toString().substring(19);
    }

    static String who(String party) {
        return Layout.unescape(party.substring(0, party.indexOf('.')));
    }

    static String path(String party) {
        return Layout.PARTIES + "/" + party;
    }

    /** Reads the party's own node, which is deleted only when its session ends. */
    static Node readOwn(Tree tree, String party) {
        return tree.read(path(party)).orElseThrow(() -> new FencedException("the party's node is gone from ZooKeeper"));
    }

    static PartyNode decode(Node node) {
        List<String> words =
                Splitter.on(' ').omitEmptyStrings().splitToList(node.data().text());
        return new PartyNode(State.valueOf(words.get(0)), words.subList(1, words.size()));
    }

    Bytes encode() {
        return Bytes.of(state + " " + String.join(" ", parties));
    }
}

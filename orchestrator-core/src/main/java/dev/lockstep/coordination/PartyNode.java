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
 * What a party's own node says. Others write to it, so that the party need watch nothing else while it waits.
 *
 * @param parties when inside, those whom the party must watch; when broken, those who were lost
 */
record PartyNode(State state, List<String> parties) {
    enum State {
        WAITING,
        INSIDE,
        /** Done with its work, and waiting for the others. */
        FINISHED,
        /** All have finished. */
        DISMISSED,
        BROKEN
    }

    PartyNode(State state) {
        this(state, List.of());
    }

    /** A party's id: unique, and readable even after the party has gone. */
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

    /** A party's own seat, which only the end of its session takes away. */
    static Node own(Tree tree, String party) {
        return tree.read(path(party)).orElseThrow(() -> new FencedException("the party's seat is gone from ZooKeeper"));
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

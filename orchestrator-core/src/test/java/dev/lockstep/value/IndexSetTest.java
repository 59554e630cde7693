package dev.lockstep.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class IndexSetTest {
    @Property(seed = "1", tries = 200)
    void behavesAsASetOfItsIndices(
            @ForAll Set<@IntRange(max = 40) Integer> one,
            @ForAll Set<@IntRange(max = 40) Integer> other,
            @ForAll @IntRange(max = 50) int count) {
        IndexSet set = IndexSet.of(one);

        assertThat(set.size()).isEqualTo(one.size());
        assertThat(set.contains(count)).isEqualTo(one.contains(count));
        assertThat(set.plus(IndexSet.of(other))).isEqualTo(IndexSet.of(Sets.union(one, other)));
        assertThat(set.minus(IndexSet.of(other))).isEqualTo(IndexSet.of(Sets.difference(one, other)));
        assertThat(set.lowest(count).stream().boxed().toList())
                .isEqualTo(one.stream().sorted().limit(count).toList());
    }
}

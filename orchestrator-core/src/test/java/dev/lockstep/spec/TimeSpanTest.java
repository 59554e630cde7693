package dev.lockstep.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.value.RefusedException;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeSpanTest {
    private static TimeSpan parse(String text) {
        return TimeSpan.parse("--to", text, ZoneId.of("Europe/Paris"), Instant.parse("2027-07-01T12:00:00Z"));
    }

    @ParameterizedTest
    @CsvSource({
        "2027-03-28, 2027-03-27T23:00:00Z, 2027-03-28T21:59:59.999Z",
        "2027-01-31T09:30, 2027-01-31T08:30:00Z, 2027-01-31T08:30:00Z",
        "2027-01-31 09:30:05, 2027-01-31T08:30:05Z, 2027-01-31T08:30:05Z",
        "2027-01-31T09:30:00-05:00, 2027-01-31T14:30:00Z, 2027-01-31T14:30:00Z",
        "1h30m, 2027-07-01T10:30:00Z, 2027-07-01T10:30:00Z",
        "2d ago, 2027-06-29T12:00:00Z, 2027-06-29T12:00:00Z"
    })
    void readsDatesTimesAndDurations(String text, Instant first, Instant last) {
        assertThat(parse(text)).isEqualTo(new TimeSpan(first, last));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "2027", "20270131", "2027-02-30", "31/01/2027", "yesterday", "+999999999-01-01"})
    void refusesTheRest(String text) {
        assertThatThrownBy(() -> parse(text))
                .isInstanceOf(RefusedException.class)
                .hasMessageStartingWith("--to takes a date");
    }
}

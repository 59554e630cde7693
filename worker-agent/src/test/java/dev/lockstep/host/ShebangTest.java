package dev.lockstep.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShebangTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '"', textBlock = """
            "#!/usr/bin/python3" => /usr/bin/python3
            "#! /usr/bin/awk -f  " => /usr/bin/awk|-f
            "#!/usr/bin/env python3" => python3
            "#!/usr/bin/env python3 -u -B" => python3|-u|-B
            "#!python3" => python3
            "#!/bin/zsh" => /bin/zsh
            "#!/usr/bin/env -S perl -s -- -a='b c'" => /usr/bin/env|-S perl -s -- -a='b c'
            "#!/usr/bin/env A=bash perl" => /usr/bin/env|A=bash|perl
            "#!/usr/bin/env -S -u sh perl" => /usr/bin/env|-S -u sh perl
            """)
    void picksTheInterpreterWithAnyLineEnding(String line, String expected) {
        for (String rest : List.of("", "\nbody\n", "\r\nbody\r\n")) {
            assertThat(String.join("|", Shebang.interpreter(line + rest))).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#!/bin/sh",
                "#!/bin/bash -x",
                "#!/bin/bash\r",
                "#! /usr/bin/env bash",
                "#!/usr/bin/env -S bash -eu",
                "#!/usr/bin/env -Sbash",
                "#!/usr/bin/env -S -u HOME A=1 /bin/sh",
                "#!/usr/bin/env",
                "#!",
                "#!!! careful",
                "#! a remark",
                "\n#!/usr/bin/perl",
                "# /usr/bin/perl"
            })
    void findsNoInterpreterForBashShOrAComment(String line) {
        assertThat(Shebang.interpreter(line + "\nperl\n")).isEmpty();
    }
}

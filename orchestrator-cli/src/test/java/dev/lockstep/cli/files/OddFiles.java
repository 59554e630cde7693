package dev.lockstep.cli.files;

/** A script that sends files with odd names through both fan-outs, fetches them, and fails unless they are intact. */
final class OddFiles {
    private OddFiles() {}

    static String script(String start, String fetchOptions) {
        return """
                set -e; export LC_ALL=C.UTF-8; mkdir -p odd/in/empty/too 'odd/in/a b'; cd odd
                : > in/none; echo 1 > $'in/a b/"new\\nline" \\u00e9\\U1F600 $(x) *'; echo 2 > in/-rf; chmod +x in/-rf
                cat > odd.yaml <<'END'
                phases:
                  - name: make
                    each_file: in/**
                    artifacts: true
                    run: cp -p --parents "$ITEM" "$LOCKSTEP_ARTIFACTS"; mkdir -p "$LOCKSTEP_ARTIFACTS/in/empty/too"
                  - {name: again, each_file_from: make, artifacts: true, run: 'cp -p "$ITEM" "$LOCKSTEP_ARTIFACTS"'}
                END
                %s
                lockstep fetch odd make --to tree %2$s; lockstep fetch odd --to flat %2$s
                diff -r in tree/in; test -x tree/in/-rf; test ! -x tree/in/none; test -x flat/-rf; cmp in/'a b'/* flat/*line*
                """.formatted(start, fetchOptions);
    }
}

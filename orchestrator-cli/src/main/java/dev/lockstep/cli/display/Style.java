package dev.lockstep.cli.display;

/** Colours, or none. */
enum Style {
    PLAIN,
    COLOURED;

    String bold(String text) {
        return paint("1", text);
    }

    String faint(String text) {
        return paint("2", text);
    }

    /** In the colour of a job's or a phase's state. */
    String of(Enum<?> state, String text) {
        return switch (state.name()) {
            case "SUCCEEDED" -> paint("32", text);
            case "FAILED" -> paint("31", text);
            case "RUNNING" -> paint("36", text);
            case "PAUSED", "CANCELLED" -> paint("33", text);
            default -> faint(text);
        };
    }

    private String paint(String code, String text) {
        return this == PLAIN ? text : "\033[" + code + "m" + text + "\033[0m";
    }
}

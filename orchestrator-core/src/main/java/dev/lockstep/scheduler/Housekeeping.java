package dev.lockstep.scheduler;

import java.util.List;

/** Removes what closed phases and departed workers have left. It goes by what is there, so a crash forgets nothing. */
final class Housekeeping {
    private Housekeeping() {}

    static void tidy(Plan plan) {
        ClusterState state = plan.state();
        for (ClusterState.Ticket ticket : List.copyOf(state.tickets())) {
            if (ticket.phase() != null && state.openPhase(ticket.phase()).isEmpty() && !plan.full()) {
                plan.add(new Change.ReleaseLock(ticket));
                plan.wakeAt(plan.now());
            }
        }
        for (Traffic traffic : state.allTraffic()) {
            boolean closed = state.openPhase(traffic.phase()).isEmpty();
            for (String registration : List.copyOf(traffic.invitations().keySet())) {
                if ((closed || state.roll().hasDeparted(registration)) && !plan.full()) {
                    plan.add(new Change.Uninvite(registration, traffic.phase()));
                }
            }
        }
        // A plan that is not full has withdrawn all offers and invitations of the departed, so their desks are empty.
        for (String registration : state.roll().abandonedDesks()) {
            if (!plan.full()) {
                plan.add(new Change.RemoveDesk(registration));
            }
        }
    }
}

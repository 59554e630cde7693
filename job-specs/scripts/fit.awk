# Fits y = slope * x + intercept to "x y" lines, by gradient descent with momentum.
# Takes the variables rate, momentum and steps. Prints the mean squared error, the slope and the intercept.
{ x[NR] = $1; y[NR] = $2 }

END {
    for (step = 0; step < steps; step++) {
        slope_speed *= momentum
        intercept_speed *= momentum
        for (i = 1; i <= NR; i++) {
            miss = slope * x[i] + intercept - y[i]
            slope_speed -= rate * miss * x[i] / NR
            intercept_speed -= rate * miss / NR
        }
        slope += slope_speed
        intercept += intercept_speed
    }
    for (i = 1; i <= NR; i++) error += (slope * x[i] + intercept - y[i]) ^ 2 / NR
    printf "%.6f %.6f %.6f\n", error, slope, intercept
}

# shellcheck shell=bash
# Each variant against the first: Student's t on the logarithms of the ratios within each repeat.
# In the model, each repeat is another server that ours might be. So the interval there is for one more
# repeat and not for their mean, and it never narrows below the model's own usual error.
# shellcheck disable=SC2016,SC1010 # The $fields and the `then`s are Miller's.
# shellcheck disable=SC2154 # The parts share their variables.

summarise() {
    BASE=$(label "${variants[0]}") mlr -S --icsv --opprint skip-trivial-records then put -q '
        # P(|T| < sqrt(df) tan(angle)) in the t distribution, a finite series for whole df.
        func coverage(num angle, int df): num {
            odd = df % 2;
            term = odd == 1 ? cos(angle) : 1;
            sum = 0;
            for (power = odd; power <= df - 2; power += 2) {
                sum += term;
                term *= cos(angle) ** 2 * (power + 1) / (power + 2);
            }
            return odd == 1 ? 2 / M_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
        }

        func t95(int df): num {
            low = 0;
            high = M_PI / 2;
            while (high - low > 1e-9) {
                middle = (low + high) / 2;
                if (coverage(middle, df) < 0.95) { low = middle } else { high = middle }
            }
            return sqrt(df) * tan(low);
        }

        func mean_of(map values): num {
            return fold(values, func(acck, accv, k, v) { return {"sum": accv + v} }, {"sum": 0})["sum"]
                / length(values);
        }

        func compared(map tps, map base): map {
            logs = {};
            for (repeat, value in tps) {
                if (!haskey(base, repeat)) { continue }
                if (value <= 0 || base[repeat] <= 0) { return {"verdict": "a run committed nothing"} }
                logs[repeat] = log(value / base[repeat]);
            }
            n = length(logs);
            if (n == 0) { return {"verdict": "nothing to compare with"} }
            centre = mean_of(logs);
            ratio = fmtnum(exp(centre), "%.4f");
            if (n == 1) { return {"ratio": ratio, "verdict": "one repeat gives no interval"} }

            squares = 0;
            for (_, value in logs) { squares += (value - centre) ** 2 }
            margin = t95(n - 1) * sqrt(squares / (n - 1) / n);
            if (@kind == "modelled") { margin = sqrt(margin ** 2 * (n + 1) + log(1.05) ** 2) }
            return {
                "ratio": ratio,
                "95%_interval": fmtnum(exp(centre - margin), "%.4f") . ".." . fmtnum(exp(centre + margin), "%.4f"),
                "verdict": abs(centre) <= margin ? "no detectable difference" : (centre > 0 ? "faster" : "slower"),
            };
        }

        # The keys whose raising moves the ratio most, if it moves by more than noise.
        func leaning(map own, map base): str {
            most = 0.1;
            leans_on = "";
            for (keys, elasticities in own) {
                if (!haskey(base, keys)) { continue }
                difference = abs(mean_of(elasticities) - mean_of(base[keys]));
                if (difference > most) { most = difference; leans_on = keys }
            }
            return leans_on;
        }

        if (is_not_empty($elasticity ?? "")) {
            @elasticities[$clients][$variant][$probed_keys][$repeat] = float($elasticity);
        }
        @tps[$clients][$variant][$repeat] = float($tps);
        @kind = $engine == "model" ? "modelled" : "measured";

        end {
            for ((clients, variant), tps in @tps) {
                probes = @elasticities[clients] ?? {};
                emit1 mapsum(
                    {"clients": clients, "variant": variant, "runs": length(tps)},
                    {@kind . "_tps": fmtnum(mean_of(tps), "%.1f"), "ratio": "", "95%_interval": ""},
                    @kind == "modelled" ? {"leans_on": leaning(probes[variant] ?? {}, probes[ENV["BASE"]] ?? {})} : {},
                    variant == ENV["BASE"] ? {"verdict": "baseline"} : compared(tps, @tps[clients][ENV["BASE"]] ?? {})
                );
            }
        }' "$output"
}

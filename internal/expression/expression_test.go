package expression

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sluice-rollouts/sluice/api/v1alpha1"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func TestJudge(t *testing.T) {
	for conditions, want := range map[Conditions]v1alpha1.AnalysisPhase{
		{}:                 "Successful",
		{"true", ""}:       "Successful",
		{"false", ""}:      "Failed",
		{"", "true"}:       "Failed",
		{"", "false"}:      "Successful",
		{"true", "true"}:   "Failed",
		{"true", "false"}:  "Successful",
		{"false", "false"}: "Inconclusive",
		{"1", ""}:          "Error",
		{"true", "("}:      "Error",
	} {
		if got, err := conditions.Judge(1.0, now); got != want || (err != nil) != (want == "Error") {
			t.Errorf("%+v: got %s, %v, want %s", conditions, got, err, want)
		}
	}
}

func TestConditionsThatHold(t *testing.T) {
	document := map[string]any{"state": "up", "items": []any{map[string]any{"n": 1.0}}}
	for condition, result := range map[string]any{
		`result[0] >= 0.95 && len(result) == 2`:                         []float64{0.95, 0},
		`all(result, {# < 3}) && any(result, # == 2)`:                   []float64{1, 2},
		`0 < mean(result) < 2 && result[1:] == [2.0]`:                   []float64{1, 2},
		`len(uniq(result)) == 1`:                                        []float64{1, 1},
		`asInt(result) == 12 && asFloat(result) == 12.0`:                "12",
		`asInt(result) == 1`:                                            1.9,
		`isNaN(result) && !(result < 1) && !(result > 0)`:               math.NaN(),
		`isInf(result)`:                                                 math.Inf(-1),
		`isNil(result) && default(result, 2) == 2`:                      nil,
		`!isNil(nil) && default(nil, 2) == 1`:                           1.0,
		`result == nil && len(result) == 0`:                             []any(nil),
		`result.state matches "^u" && result.state not matches "x"`:     document,
		`result.items[0].n == 1 && (result?.absent?.n ?? 5) == 5`:       document,
		`result.state in ["up"] && trim(repeat(result.state, 2)) != ""`: document,
		`let limit = 2; sum(map(result.items, .n)) < limit`:             document,
		`now().Year() == 2026 && date("2026-01-01") < now()`:            nil,
	} {
		if got, err := (Conditions{Success: condition}).Judge(result, now); got != "Successful" {
			t.Errorf("%s: got %s, %v", condition, got, err)
		}
	}
}

func TestConditionsThatAreErrors(t *testing.T) {
	for condition, want := range map[string]string{
		`result[0] > 1`:                     "out of range",
		`result == 0`:                       "mismatched types",
		`asInt("1.5") == 1`:                 `"1.5" is not an integer`,
		`asFloat(result) == 1`:              "expected a number",
		`reslt > 1`:                         "unknown name reslt",
		`$pay(1, -100) == 1`:                "unknown name",
		strings.Repeat(" ", 4097):           "longer than 4096 bytes",
		strings.Repeat("1+", 600) + "1 > 0": "more than 1000 terms",

		`let a = 1..2000; all(a, all(a, all(a, true)))`:                         "cost limit",
		`len(repeat(repeat("x", 100000), 100000)) > 0`:                          "cost limit",
		`len(reduce(1..60, #acc + #acc, "x")) > 0`:                              "cost limit",
		`let s = repeat("x", 50000); len(replace(s, "x", s)) > 0`:               "cost limit",
		`repeat("x", 900000) matches repeat("(x?){9}", 500) + "y"`:              "cost limit",
		`let s = toJSON(fromJSON(repeat("[", 5000) + repeat("]", 5000))); true`: "cost limit",
	} {
		if _, err := (Conditions{Success: condition}).Judge([]float64{}, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", condition, err, want)
		}
	}
}

func TestALongRangeIsWithinTheCostLimit(t *testing.T) {
	if got, err := (Conditions{Success: "all(result, # >= 0 && # < 1)"}).Judge(make([]float64, 100_000), now); got != "Successful" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhichConditionsTestForEmpty(t *testing.T) {
	for condition, want := range map[string]bool{
		"isNil(result)": true, "default(result, 0) < 1": true, "(result ?? 0) < 1": true, "result == nil": true,
		"[] != result": true, "len(result) == 0 || result[0] < 1": true, "(result?.n ?? 0) < 1": true,
		"": false, "(": false, "all(result, # < 5)": false, "result[0] < 1": false, "len(filter(result, # > 1)) == 0": false,
	} {
		if got := (Conditions{Failure: condition}).TestForEmpty(); got != want {
			t.Errorf("%s: got %t", condition, got)
		}
	}
}

func TestTime(t *testing.T) {
	if got, err := Time(`now() - duration("1h")`, now); err != nil || !got.Equal(now.Add(-time.Hour)) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Time(`"yesterday"`, now); err == nil {
		t.Error("a string passed for a time")
	}
}

package cli

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestADocumentKeepsTextThatATerminalWouldObey(t *testing.T) {
	for _, f := range []format{formatJSON, formatYAML} {
		for _, mark := range []string{"\x1b", "\u009b", "\u202e", "\u2066", "\uffff"} {
			message := "a" + mark + "b"
			document, err := f.encode(map[string]string{"message": message})
			if err != nil || strings.Contains(document, mark) {
				t.Errorf("%s of %q: %q, %v", f, message, document, err)
				continue
			}
			var read map[string]string
			if err := yaml.Unmarshal([]byte(document), &read); err != nil || read["message"] != message {
				t.Errorf("%s of %q reads back as %q, %v", f, message, read, err)
			}
		}
	}
}

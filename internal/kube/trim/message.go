package trim

import "google.golang.org/protobuf/encoding/protowire"

// A message is encoded protobuf.
type message []byte

// field returns the content of a nested message or a string, without copying it.
// It is empty if the field is absent, or comes after a fault.
func (m message) field(wanted protowire.Number) message {
	for {
		number, _, length := protowire.ConsumeField(m)
		if length < 0 {
			return nil
		}
		if number == wanted {
			content, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):])
			return content
		}
		m = m[length:]
	}
}

// without returns a copy that lacks a field. A fault stays, for a decoder to find.
func (m message) without(unwanted protowire.Number) message {
	var kept message
	for {
		number, _, length := protowire.ConsumeField(m)
		if length < 0 {
			return append(kept, m...)
		}
		if number != unwanted {
			kept = append(kept, m[:length]...)
		}
		m = m[length:]
	}
}

// isWhole reports whether the message ends where a field does.
func (m message) isWhole() bool {
	for len(m) > 0 {
		_, _, length := protowire.ConsumeField(m)
		if length < 0 {
			return false
		}
		m = m[length:]
	}
	return true
}

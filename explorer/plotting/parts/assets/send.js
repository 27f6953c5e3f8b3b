// The time makes every message a change, also when the value repeats.
const send = (value) => { signal.tags = [value, performance.now()] }

// The slider's tags are the limits of the whole tree, with room for its labels.
const {value: [first, last], tags: [start, end]} = cb_obj
const whole = first == 1 && last == cb_obj.end
axis.setv(whole ? {start, end} : {start: first - 1.6, end: last - 0.4})

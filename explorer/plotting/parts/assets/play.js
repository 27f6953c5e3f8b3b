clearInterval(toggle.timer)
toggle.label = toggle.active ? "Pause" : "Play"
if (!toggle.active) return send(Math.round(slider.value))
if (slider.value >= slider.end) slider.value = 0
toggle.timer = setInterval(() => {
  if (slider.value < slider.end && slider.document != null) slider.value += 1
  else toggle.active = false
}, Math.min(600, Math.max(50, 15000 / slider.end)))

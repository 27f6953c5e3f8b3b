// Bokeh's slider has no accessible name, and this runs each time that its title is drawn.
const plan = store.data.plan?.[0], label = plan?.labels[Math.round(tick)] ?? ""
setTimeout(() => {
  const view = plan && Bokeh.index.find_one_by_id(plan.slider)
  const handle = view?.shadow_el.querySelector("[role=slider]")
  handle?.setAttribute("aria-label", plan.name)
  handle?.setAttribute("aria-valuetext", label)
})
return label

"""The repairs made in the browser. Once a fault is no longer found, delete its repair."""

from explorer.patches.browser import BrowserFixes

_FIND_FAULTS = """async () => {
  const sheet = new (Bokeh.require("core/dom").InlineStyleSheet)("a {}"), text = sheet.el.firstChild
  sheet.replace("a {}")

  const axis = [...Bokeh.index.all_views()].find((view) => view.visuals?.major_label_text)
  const ask = window.getComputedStyle
  let asked = false
  window.getComputedStyle = (...given) => (asked = true, ask(...given))
  axis.visuals.major_label_text.get_text_color()
  window.getComputedStyle = ask

  const doc = new (Bokeh.require("document").Document)()
  const root = new (Bokeh.require("models/layouts").Column)()
  doc.add_root(root)
  doc.to_json()
  const added = [{type: "object", name: "Spacer", id: "added"}]
  const change = {kind: "ModelChanged", model: root.ref(), attr: "children", new: added}
  doc.apply_json_patch({events: [change]})
  const {ModelChangedEvent} = Bokeh.require("document/events")
  const reply = doc.create_json_patch([new ModelChangedEvent(doc, root, "tags", root.children)])

  const [page] = Bokeh.documents, headline = page.get_model_by_name("headline")
  const view = Bokeh.index.get_one(headline)
  const write = (text) => ({kind: "ModelChanged", model: headline.ref(), attr: "text", new: text})
  let layouts = 0
  view._after_layout = () => layouts++
  page.apply_json_patch({events: ["a", "b", headline.text].map(write)})
  await new Promise(requestAnimationFrame)
  if (!layouts) throw new Error("a new text must be laid out")

  return {
    "lays out again and again": layouts >= 3,
    "rewrites style sheets": sheet.el.firstChild !== text,
    "asks for styles": asked,
    "sends models back": JSON.stringify(reply).includes("Spacer"),
  }
}"""
_REPAIR = """async ([code, hidden]) => {
  const {render} = await import(URL.createObjectURL(new Blob([code], {type: "text/javascript"})))
  const require = Bokeh.require
  if (hidden) Bokeh.require = (name) => {
    if (name == "core/dom") throw new Error("no such module")
    return name == "core/visuals/visual" ? {VisualProperties: class {}} : require(name)
  }
  window.explorerFixed = false
  render({model: {owns_tab: true}})
  Bokeh.require = require
}"""


def test_each_fault_is_still_there_and_each_repair_works_or_steps_aside_alone(tab):
    def faults():
        found = tab.page.evaluate(_FIND_FAULTS)
        tab.control("prior").get_by_role("combobox").press("Enter")
        tab.settle()
        found["ignores keys"] = tab.page.get_by_role("listbox").count() == 0
        if not found["ignores keys"]:
            tab.page.get_by_role("listbox").press("Escape")
            tab.page.get_by_role("listbox").wait_for(state="hidden")
        return {fault for fault, is_there in found.items() if is_there}

    tab.page.add_init_script("window.explorerFixed = true")
    tab.open("prior")
    painting = {"rewrites style sheets", "asks for styles"}
    assert faults() == {*painting, "sends models back", "ignores keys", "lays out again and again"}
    tab.page.evaluate(_REPAIR, [BrowserFixes._esm, True])
    assert faults() == painting
    tab.page.evaluate(_REPAIR, [BrowserFixes._esm, False])
    assert faults() == set()

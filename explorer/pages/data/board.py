"""A table's overview as HTML. Every name and value in it stays text."""

from explorer.pages.data.compute.overview import MAX_COLUMNS, Overview
from explorer.plotting.parts.markup import Number, numbers_html, template
from explorer.plotting.parts.palette import BLUE, GREY
from explorer.utils.shortening import shorten_all

CSS = f"""
h2 {{ font-size: 18px; margin: 0 0 2px; overflow-wrap: anywhere; }}
h3 {{ display: block; margin: 12px 0 4px; }}
p {{ margin: 0 0 6px; }}
ul {{ margin: 0; padding-left: 18px; overflow-wrap: anywhere; }}
li {{ margin-bottom: 2px; }}
.halves {{ display: flex; flex-wrap: wrap; gap: 0 28px; }}
.halves > :first-child {{ flex: 1 1 280px; min-width: 0; max-width: 560px; }}
.halves > :last-child {{ flex: 2 1 340px; min-width: 0; }}
.classes {{ display: grid; grid-template-columns: fit-content(40%) 1fr auto; gap: 3px 8px;
  align-items: center; overflow-wrap: anywhere; font-variant-numeric: tabular-nums; }}
.classes i {{ height: 14px; min-width: 1px; border-radius: 2px; background: {BLUE}; }}
.bars {{ display: flex; align-items: flex-end; gap: 1px; border-bottom: 1px solid {GREY}; }}
.bars i {{ flex: 1; background: {BLUE}; }}
td .bars {{ width: 96px; }}
.ends {{ display: flex; justify-content: space-between; }}
.scroll {{ contain: inline-size; }}
th, td {{ white-space: nowrap; }}
.target {{ background: {BLUE}22; }}
.aside {{ opacity: 0.65; font-style: italic; }}
"""
_OVERVIEW = template("""
{% macro short(text, limit=40) %}{{ text | truncate(limit, true, "…", 0) }}{% endmacro %}
{% macro bars(counts, height) %}{% set most = counts | max if counts else 1 %}
  <div class="bars" style="height:{{ height }}px" aria-hidden="true">{% for count in counts %}
    <i style="height:{{ [height * count / most, 1] | max | round | int if count else 0 }}px"></i>
  {% endfor %}</div>
{% endmacro %}
{% set style = {"target": "target", "feature": "", "set aside": "aside"} %}
{% set columns, target = table.columns, table.columns[0] %}
<h2>{{ table.name }}</h2>
<p><span>{{ table.description }}</span> <span class="caption">{{ table.credit }}</span></p>
{{ numbers | safe }}
<div class="halves"><div><h3>Column to predict: {{ names[0] }}</h3>
  {% set most, total = target.counts | max, target.counts | sum %}
  {% if target.kind == "class" %}{% set hidden = target.distinct - target.counts | length %}
    <div class="classes">{% for count in target.counts %}
      <span>{{ target.values[loop.index0] }}</span>
      <i style="width:{{ '{:.1%}'.format(count / most) }}"></i>
      <span>{{ ("{:,}" if hidden else "{:,} ({:.0%})").format(count, count / total) }}</span>
    {% endfor %}</div>
    <p class="caption">Rows in each class
      {% if hidden %}; {{ hidden }} smaller ones are not shown{% endif %}.</p>
  {% else %}{{ bars(target.counts, 70) }}
    <div class="ends">{% for value in target.values %}<span>{{ value }}</span>{% endfor %}</div>
    <p class="caption">Rows in each range of the target; the tallest bar has
      {{ " {:,}".format(most) }}.</p>
  {% endif %}</div>
  <div class="decisions">{% if table.decisions %}<h3>What was decided</h3>
    <ul>{% for note in table.decisions %}<li>{{ note }}</li>{% endfor %}</ul>
  {% endif %}</div>
</div>
<h3>First rows</h3>
<div class="scroll preview" tabindex="0"><table>
  <tr>
    {% for c in columns %}<th class="{{ style[c.role] }}">{{ names[loop.index0] }}</th>{% endfor %}
  </tr>
  {% for at in range(target.first | length) %}<tr>
    {% for c in columns %}<td class="{{ style[c.role] }}">{{ c.first[at] }}</td>{% endfor %}
  </tr>{% endfor %}
</table></div>
<p class="caption">The target is shaded, columns set aside are in grey italics, and a blank is a gap
  .{% if cut %} Only the first {{ cut }} columns of each role are shown.{% endif %}</p>
<h3>Columns</h3>
<div class="scroll columns" tabindex="0"><table>
  <tr><th>Column</th><th>Role</th><th>Type</th><th>Distinct</th><th>Gaps</th><th>Spread</th>
    <th>Values</th></tr>
  {% for c in columns %}<tr class="{{ style[c.role] }}">
    <td>{{ names[loop.index0] }}</td><td>{{ c.role }}</td><td>{{ c.kind }}</td>
    <td>{{ "{:,}".format(c.distinct) }}</td><td>{{ "{:,}".format(c.gaps) }}</td>
    <td>{{ bars(c.counts, 16) }}</td>
    <td>{% if c.kind in ("number", "date") %}{{ short(" to ".join(c.values), 60) }}
      {% else %}{{ short(", ".join(c.values[:4]) + ", …" * (c.distinct > 4), 60) }}{% endif %}</td>
  </tr>{% endfor %}
</table></div>
<p class="caption">Bars count the rows: from the least value to the greatest for numbers and dates
  , and from the commonest level down for the rest.</p>""")


def overview_html(table: Overview) -> str:
    cut = MAX_COLUMNS if max(table.n_features, table.n_aside) > MAX_COLUMNS else None
    names = shorten_all(column.name for column in table.columns)
    return _OVERVIEW(table=table, names=names, numbers=numbers_html(_headline(table)), cut=cut)


def _headline(table: Overview) -> list[Number]:
    train, test = (f"{count:,}" for count in table.split) if table.split else ("–", "–")
    is_classes = table.task == "classification"
    return [
        Number("rows", "Rows", f"{table.n_rows:,}", "The rows that have a target."),
        Number(
            "features", "Features", f"{table.n_features:,}", "The columns that a model learns from."
        ),
        Number(
            "task",
            "Classes" if is_classes else "Task",
            f"{table.columns[0].distinct:,}" if is_classes else "regression",
            "Classes suit the Vote page; a numeric target suits the Graph page.",
        ),
        Number("gaps", "Gaps", f"{table.n_gaps:,}", "Feature cells without a value."),
        Number(
            "training_rows", "Training rows", train, "Scaling, tuning and fitting see only these."
        ),
        Number("test_rows", "Test rows", test, "These measure the finished model."),
    ]

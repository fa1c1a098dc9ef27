// Steps through a trace. Each step holds only what changed, so a frame's locals are summed up from its start.
const byId = (id) => document.getElementById(id);
const MAX_LINES = 400;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// As on the other pages, characters that would hide or reorder text are spelled out.
const plain = (text) =>
  text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
const shown = (value) => plain(JSON.stringify(value, null, JSON.stringify(value).length > 60 ? 1 : 0));

function travel({ steps, frames, sources, calls }) {
  const own = frames.map(() => []);
  steps.forEach((step, index) => own[step.frame].push(index));
  const lines = new Map(Object.entries(sources).map(([file, text]) => [file, text.split("\n")]));
  let at = 0;

  const find = (direction, fits) => {
    for (let index = at + direction; steps[index]; index += direction) if (fits(steps[index])) return index;
  };
  const stack = (frame) => (frame === null ? [] : [frame, ...stack(frames[frame].caller)]);
  const over = (direction) => {
    const outer = new Set(stack(steps[at].frame));
    return find(direction, (step) => outer.has(step.frame)) ?? at + direction;
  };
  const isException = (step) => step.event === "exception";
  const moves = {
    start: () => 0,
    end: () => steps.length - 1,
    back: () => at - 1,
    forward: () => at + 1,
    backOver: () => over(-1),
    forwardOver: () => over(1),
    exception: () => find(1, isException) ?? (steps.some(isException) ? steps.findIndex(isException) : at),
  };

  function showSource(step, file) {
    const visits = (each) => frames[each.frame].file === file && each.event === "line";
    const ran = new Set(steps.filter(visits).map((each) => each.line));
    const first = Math.max(0, step.line - MAX_LINES / 2);
    const rows = lines.get(file).slice(first, first + MAX_LINES).map((text, offset) => {
      const line = first + offset + 1;
      const state = line === step.line ? `current ${isException(step) ? "raised" : ""}` : ran.has(line) ? "ran" : "";
      const row = element("div", state, element("span", "line", line), plain(text));
      const isHere = (each) => visits(each) && each.line === line;
      if (ran.has(line)) row.onclick = () => go(find(1, isHere) ?? steps.findIndex(isHere));
      return row;
    });
    const box = byId("source");
    const scrolled = box.scrollTop;
    box.replaceChildren(...rows);
    const top = rows[step.line - first - 1]?.offsetTop ?? 0;
    const isInView = top > scrolled + 20 && top < scrolled + box.clientHeight - 40;
    box.scrollTop = isInView ? scrolled : top - box.clientHeight / 2;
  }

  function showLocals(step) {
    const locals = new Map();
    for (const index of own[step.frame].filter((each) => each <= at)) {
      for (const [name, value] of Object.entries(steps[index].changed ?? {})) locals.set(name, value);
      for (const name of steps[index].gone ?? []) locals.delete(name);
    }
    const row = ([name, value]) => {
      const state = Object.hasOwn(step.changed ?? {}, name) ? "changed" : "";
      return [element("dt", state, name), element("dd", state, shown(value))];
    };
    byId("locals").replaceChildren(...[...locals].flatMap(row));
    const outcome = { exception: () => `raised ${plain(step.value)}`, return: () => `returned ${shown(step.value)}` };
    const textContent = outcome[step.event]?.() ?? { pause: "waits or yields", unwind: "left by an exception" }[step.event];
    Object.assign(byId("outcome"), { textContent, hidden: !textContent, className: `notice ${isException(step) ? "bad" : ""}` });
  }

  function go(index) {
    at = Math.max(0, Math.min(index, steps.length - 1));
    const step = steps[at];
    const frame = frames[step.frame];
    byId("position").value = at;
    byId("count").textContent = `${at + 1} / ${steps.length}`;
    byId("where").textContent = `${frame.file}:${step.line} in ${frame.function}`;
    showSource(step, frame.file);
    showLocals(step);
    const named = stack(step.frame).slice(0, 50).map((each) => element("div", "", element("code", "", frames[each].function)));
    byId("stack").replaceChildren(...named, element("div", "dim", `on ${frame.lane ? `the lane ${frame.lane}` : "the request's lane"}`));
    const made = calls.slice(Math.max(0, step.calls - 5), step.calls).map((each) => element("p", "", element("code", "", plain(each))));
    byId("calls").replaceChildren(...(made.length ? made : ["None yet."]));
  }

  for (const button of document.querySelectorAll("[data-move]")) button.onclick = () => go(moves[button.dataset.move]());
  Object.assign(byId("position"), { max: steps.length - 1, oninput: ({ target }) => go(Number(target.value)) });
  byId("stepper").hidden = false;
  go(0);
}

fetch(`${location.pathname}.json`)
  .then((reply) => reply.json())
  .then((trace) => {
    const cut = trace.is_cut ? " It was cut at its limit." : "";
    const size = trace.steps.length ? "Locals are as they were before the marked line ran." : "None of the app's own code ran.";
    byId("about").textContent = `The code as it was traced, with the verdict ${trace.verdict}.${cut} ${size}`;
    if (trace.steps.length) travel(trace);
  })
  .catch(() => (byId("about").textContent = "The trace can't be read. Trace it again."));

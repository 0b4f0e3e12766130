// The screen of a count under way. Everything from the server is set as text, never as markup.
const POLL_MS = 250;
const PATIENCE_MS = 2500; // for an answer; after that, nothing on the screen is known to be true
const NOTABLE_DELAY_S = 2;
const LONGEST_SILENCE_S = 4; // a live count reports ten times a second until it is stopped
const GONE = "No connection to the dashboard, so this screen is out of date. If the dashboard was ended, what was counted is saved.";
const SILENT = "The count is not answering, so this screen is out of date. Hover until it is back.";

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const percent = (share) => `${Math.floor(100 * share)}%`;
const number = (value) => value.toLocaleString("en");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// Return the one thing that the pilot most needs to know, and how urgent it is.
function advice(state, holes) {
  const live = state.live;
  const toFlyAgain = holes ? `${holes} ${holes > 1 ? "holes" : "hole"} to fly again: red on the map.` : "";
  if (state.stopping) {
    return ["", live ? "Stopping. Counting what has arrived, then saving." : `Stopping at ${percent(state.progress)}, and saving.`];
  }
  if (live?.remedy) return ["warn", `${capital(live.link)}: ${live.remedy}. ${toFlyAgain}`.trim()];
  if (state.advice.length) return ["alarm", `${state.advice.map(capital).join(". ")}.`];
  if (!live) return ["", state.progress < 1 ? `${percent(state.progress)} of the footage is counted.` : "Saving the results."];
  if (live.delay_s === null) return ["", `${capital(live.link)}.`];
  if (live.recording?.error) return ["warn", `${live.recording.error} The count goes on.`];
  if (live.behind_s > NOTABLE_DELAY_S) return ["warn", `The picture is ${live.behind_s.toFixed(0)} s old. The count will catch up.`];
  if (holes) return ["warn", toFlyAgain];
  return ["", "No warnings."];
}

function facts(state, fresh) {
  const live = state.live, known = (value) => (fresh ? value : "Unknown");
  const listed = [["Speed", known(`${state.frames_per_s.toFixed(0)} frames/s`)]];
  if (live) {
    listed.unshift(["Link", known(capital(live.link))], ["Delay", known(live.delay_s === null ? "–" : `${live.delay_s.toFixed(2)} s`)]);
    listed.push(["Recording", known(recording(live.recording))]);
  }
  return state.device ? [...listed, ["Device", state.device]] : listed;
}

function recording(kept) {
  if (!kept) return "Off";
  if (kept.error) return "Stopped";
  return kept.file ? `${kept.file}, ${(kept.bytes / 1e6).toFixed(1)} MB` : "Starts with the feed";
}

export default function ({ data, parentElement, setTriggerValue }) {
  const part = (id) => parentElement.querySelector(`#${id}`);
  const write = (id, text) => part(id).textContent !== text && (part(id).textContent = text); // keeps a selection
  const ask = (path, options) => fetch(`/api/counts/${data.key}${path}`, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  const drawing = import(new URL("/api/assets/running-map.js", location.href));
  let mounted = true, stopPressed = false, state = null, map = null, mapNumber = "";

  function show(connected) {
    const stopping = state.stopping || stopPressed;
    const fresh = connected && !(state.live && !stopping && state.silent_s > LONGEST_SILENCE_S);
    const [urgency, said] = fresh ? advice({ ...state, stopping }, map?.holes.length) : ["alarm", connected ? SILENT : GONE];
    write("advice", said);
    part("advice").className = urgency;
    part("screen").className = fresh ? "" : "stale";
    write("count", number(state.count));
    write("title", `Counting ${state.name}`);
    write("stop", stopping ? "Stopping…" : "Stop");
    part("stop").disabled = stopping || !connected;
    part("ahead").hidden = !state.live;
    part("push").hidden = !state.live?.to_type.length;
    write("address", state.live?.to_type.join("\n") ?? "");
    part("facts").replaceChildren(...facts(state, fresh).map(([name, value]) => element("div", element("dt", name), element("dd", value))));

    const seconds = state.curve.at(-1)[0], most = Math.max(...state.curve.map((point) => point[1]));
    part("curve").setAttribute("points", state.curve.map(([at, count]) => [100 * at / (seconds || 1), 100 - 100 * count / (most || 1)]).join(" "));
    write("span", `From 0 to ${number(most)} plants in ${seconds.toFixed(0)} s`);
  }

  async function showMap() {
    if (!map || !mounted) return;
    (await drawing).drawMap(part("map"), map);
    part("robustness").hidden = !map.conditions.length;
    part("conditions").replaceChildren(...map.conditions.map((row) => {
      const again = row.redetection_rate === null ? "–" : `${(100 * row.redetection_rate).toFixed(1)}%`;
      const cells = [`${row.kind}: ${row.condition}`, number(row.looks), number(row.plants), row.mean_confidence?.toFixed(2) ?? "–", again];
      return element("tr", ...cells.map((cell) => element("td", cell)));
    }));
  }

  async function refresh() {
    const answer = await ask("");
    if (answer.status === 404) return location.reload(); // the dashboard was started again, and has the saved run
    state = await answer.json();
    show(true);
    if (!state.running) {
      setTriggerValue("ended", true);
      await pause(PATIENCE_MS);
    } else if (state.map !== mapNumber) {
      mapNumber = state.map;
      map = await ask("/map").then((sent) => sent.json()).catch(() => map);
      showMap();
    }
  }

  async function followState() {
    for (; mounted; await pause(POLL_MS)) await refresh().catch(() => state && mounted && show(false));
  }

  async function followPicture() {
    const picture = part("preview");
    for (let after = ""; mounted; ) {
      try {
        const answer = document.hidden ? null : await ask(`/picture?after=${after}`);
        if (answer?.status !== 200) throw new Error("no new picture");
        const before = picture.src;
        picture.src = URL.createObjectURL(await answer.blob());
        await picture.decode().finally(() => URL.revokeObjectURL(before));
        picture.hidden = false;
        after = answer.headers.get("X-Number");
      } catch {
        await pause(POLL_MS);
      }
    }
  }

  part("stop").onclick = async () => {
    stopPressed = true;
    if (state) show(true);
    stopPressed = await ask("/stop", { method: "POST" }).then((answer) => answer.ok, () => false);
  };
  const resizing = new ResizeObserver(showMap);
  resizing.observe(part("ground"));
  part("screen").retire?.(); // Streamlit may run this again on the same elements
  part("screen").retire = () => {
    mounted = false;
    resizing.disconnect();
  };
  followState();
  followPicture();
  return part("screen").retire;
}

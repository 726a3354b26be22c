const INTERVAL_MS = 66;
const RETRY_MS = 1000;
const TIMEOUT_MS = 3000;
const NOTHING = "–";

const element = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const colour = (name) => `var(--${name}, var(--unknown))`;

function write(id, text) {
  element(id).textContent = text ?? NOTHING;
}

function writeLevel(id, level, ...notes) {
  const dot = document.createElement("span");
  dot.className = "dot";
  dot.style.background = colour(level === "ok" ? "alert" : level);
  element(id).replaceChildren(dot, [level.replace("_", " "), ...notes.filter(Boolean)].join(", "));
}

function angle(degrees, positive, negative) {
  if (degrees === undefined) return null;
  const size = Math.round(Math.abs(degrees));
  return size ? `${size}° ${degrees > 0 ? positive : negative}` : "0°";
}

function showState(state) {
  const { face, head, eyes, drowsiness, attention, events } = state;
  const origin = state.origin === "camera" ? "Live camera" : "A recording, not a live camera";
  write("source", state.health?.fps ? `${origin} · ${Math.round(state.health.fps)} fps` : "");
  writeLevel("status", state.status ?? "unknown");
  writeLevel("eyes", eyes?.state ?? "unknown", eyes && `PERCLOS ${percent(eyes.perclos)}`);
  writeLevel(
    "drowsiness", drowsiness?.level ?? "unknown",
    drowsiness?.held && "held", drowsiness?.yawning && "yawning",
  );
  writeLevel(
    "attention", attention?.level ?? "unknown",
    attention?.held && "held",
    attention?.calibration < 1 && `${percent(attention.calibration)} learned`,
  );
  write("face", face && `${Math.max(face.box[2], face.box[3])} px wide`);
  write("yaw", angle(head?.yaw_deg, "left", "right"));
  write("pitch", angle(head?.pitch_deg, "up", "down"));
  write("roll", angle(head?.roll_deg, "right", "left"));
  for (const name of ["microsleeps", "yawns", "distractions"]) write(name, events?.[name]);
  showEmotion(state.emotion);
}

function showEmotion(emotion) {
  element("no-bars").hidden = Boolean(emotion);
  const bars = Object.entries(emotion?.smoothed ?? {}).map(([name, share]) => {
    const bar = element("bar").content.firstElementChild.cloneNode(true);
    const [label, groove, figure] = bar.children;
    bar.classList.toggle("chosen", name === emotion.label);
    label.textContent = name;
    Object.assign(groove.firstChild.style, { width: percent(share), background: colour(name) });
    figure.textContent = percent(share);
    return bar;
  });
  element("bars").replaceChildren(...bars);
}

function showAdvice(advice, status) {
  const otherwise = status === "ok" ? "Nothing to change." : "Looking…";
  const lines = advice.length ? advice : [otherwise];
  element("mounting").classList.toggle("warning", advice.length > 0);
  // Text that is left alone can be selected, and is not read aloud again.
  if (element("advice").textContent === lines.join("")) return;
  element("advice").replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("p"), { textContent: line })),
  );
}

function show({ state = {}, picture, advice }) {
  if (picture) element("picture").src = picture;
  element("picture").hidden = !picture;
  element("no-picture").hidden = Boolean(picture);
  showState(state);
  showAdvice(advice, state.status);
}

async function snapshot() {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const answer = await fetch(`state${location.search}`, { signal });
    return answer.ok ? await answer.json() : { advice: [await answer.text()] };
  } catch {
    return { advice: ["The preview does not answer. Start it again, and open its new address."] };
  }
}

for (;;) {
  await new Promise(requestAnimationFrame); // A hidden tab costs the board nothing.
  const shown = await snapshot();
  show(shown);
  await new Promise((wake) => setTimeout(wake, shown.state ? INTERVAL_MS : RETRY_MS));
}

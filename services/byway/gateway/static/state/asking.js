// Keeps `state.answers` in step with the questions, and with what the server has learnt since.
//
// Each entry has a `value` or an `error` once it is `answered`. An error that is `passing`, such as a
// broken connection, leaves the last value beside it.

import { QUESTIONS } from "./questions.js";
import { change, state } from "./state.js";

const BEAT_MS = 2000;
const OVERDUE_MS = 5000;
// These seldom change, so they are asked again less often.
const REST_MS = { cities: 5000, ground: 10000 };

/** Drops the answers to questions that are no longer asked, and asks the new ones. */
export function askAll(source) {
  for (const [name, questionOf] of Object.entries(QUESTIONS)) {
    const question = questionOf() || null;
    const [key, subject] = [question, { ...question, extent: null }].map((each) => JSON.stringify(each));
    const old = state.answers[name];
    if (old?.key === key) continue;
    old?.asking?.abort();
    state.answers[name] = { question, key, subject, value: old?.subject === subject ? old.value : null };
    ask(source, state.answers[name]);
  }
}

export const isOverdue = (entry) => entry.asking && Date.now() - entry.askedAt > OVERDUE_MS;

/** Asks for the topics at each beat. Their version tells whether any other answer is out of date. */
export function keepFresh(source) {
  const beat = async () => {
    if (document.hidden) return;
    const { cities, topics } = state.answers;
    const interrupted = topics.error;
    if (!topics.value || isRested("cities")) ask(source, cities);
    change();
    if (!(await ask(source, topics)) || topics.error?.passing) return;
    if (interrupted) change({ unsaved: null });
    for (const [name, entry] of Object.entries(state.answers)) {
      if (entry === topics) continue;
      const outdated = entry !== cities && versionOf(entry) !== versionOf(topics) && isRested(name);
      if (entry.error || outdated) ask(source, entry);
    }
  };
  setInterval(beat, BEAT_MS);
  document.addEventListener("visibilitychange", beat);
}

const isRested = (name) => Date.now() - state.answers[name].askedAt >= (REST_MS[name] ?? 0);

const versionOf = ({ value }) => value?.freshness.version;

/** Says whether it asked. An entry that has been replaced meanwhile is read by no one. */
async function ask(source, entry) {
  if (!entry.question || entry.asking) return false;
  Object.assign(entry, { asking: new AbortController(), askedAt: Date.now() });
  const { call, city, fields, extent } = entry.question;
  try {
    const value = await source.ask(call, city, { ...fields, ...extent }, entry.asking.signal);
    Object.assign(entry, { value, error: null });
  } catch (error) {
    Object.assign(entry, { value: error.passing ? entry.value : null, error });
  }
  Object.assign(entry, { asking: null, answered: true });
  change();
  return true;
}

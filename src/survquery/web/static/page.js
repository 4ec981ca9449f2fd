// Every form works without this file. It adds keys for the outcomes, drafts, and one submission at a time.
"use strict";

function addOutcomeKeys(group) {
  // A click on the phone number takes the cursor out of the form, and the keys must still work.
  const awaited = group.querySelector("[autofocus]") && !("refused" in group.form.dataset);
  document.addEventListener("keydown", (event) => {
    if (!group.contains(event.target) && !(awaited && event.target === document.body)) return;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const choice = [...group.elements].find((radio) => radio.dataset.key === event.key);
    if (!choice) return;
    event.preventDefault();
    choice.click();
    const next = group.form.elements[choice.dataset.then];
    next.focus();
    next.select();
  });
  group.form.elements.by?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || group.form.elements.outcome.value) return;
    event.preventDefault();
    group.elements[0].focus();
  });
}

const draftKey = (name) => `${document.body.dataset.study} ${name}`;

// A draft must not pass for what is on record.
function markAsDraft(form, key) {
  const notice = Object.assign(document.createElement("div"), { className: "caution draft", role: "status" });
  const discard = Object.assign(document.createElement("button"), { className: "quiet", textContent: "Discard" });
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(key);
    location.reload();
  });
  notice.append("Not saved yet: this is what you typed earlier.", discard);
  form.before(notice);
  form.closest("details")?.setAttribute("open", "");
}

// What is typed stays in this tab's storage until the server has saved it, so leaving the page loses nothing.
function keepDraft(form) {
  const key = draftKey(form.dataset.draft);
  const refused = "refused" in form.dataset; // The server has then put back what was typed.
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const restored = refused ? [] : Object.entries(draft).filter(([name]) => form.elements[name]);
  for (const [name, value] of restored) form.elements[name].value = value;
  if (restored.some(([name]) => name !== "by")) markAsDraft(form, key);
  form.addEventListener("input", ({ target }) => {
    draft[target.name] = target.value;
    if (target.type !== "radio" && target.value === target.defaultValue && !refused) delete draft[target.name];
    sessionStorage.setItem(key, JSON.stringify(draft));
  });
}

function submitOnce(form) {
  const button = form.querySelector("button");
  const label = button.textContent;
  const release = () => {
    button.removeAttribute("aria-disabled");
    button.textContent = label;
  };
  form.addEventListener("submit", (event) => {
    if (button.hasAttribute("aria-disabled")) return event.preventDefault();
    button.setAttribute("aria-disabled", "true");
    button.textContent = form.dataset.busy ?? label;
  });
  // The page may outlive its submission: through the Back button, or when loading is stopped.
  addEventListener("pageshow", release);
  form.addEventListener("input", release);
}

function showShortcut(control) {
  const modifier = /Mac/.test(navigator.platform) ? "⌃⌥" : "Alt+";
  control.dataset.shortcut = control.accessKeyLabel || modifier + control.accessKey.toUpperCase();
}

document.documentElement.classList.add("scripted");
document.querySelectorAll(".outcomes").forEach(addOutcomeKeys);
document.querySelectorAll("main [accesskey]").forEach(showShortcut);
document.querySelectorAll("form[method=post]").forEach(submitOnce);
if (document.body.dataset.saved && performance.getEntriesByType("navigation")[0].type === "navigate") {
  sessionStorage.removeItem(draftKey(document.body.dataset.saved));
}
document.querySelectorAll("form[data-draft]").forEach(keepDraft);
// Back and Reload then open a refused answer's subject, where they would offer to send the form again.
if (document.querySelector(".answer[data-refused]")?.action === location.href) history.replaceState(null, "", location.href);

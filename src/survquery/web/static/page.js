// Every form works without this file. It adds keys for the outcomes, drafts, and one submission at a time.
"use strict";

function addOutcomeKeys(group) {
  group.addEventListener("keydown", (event) => {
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

// What is typed stays in this tab's storage until the server has saved it, so leaving the page loses nothing.
function keepDraft(form) {
  const key = form.dataset.draft;
  const refused = "refused" in form.dataset; // The server has then put back what was typed.
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  for (const [name, value] of refused ? [] : Object.entries(draft)) {
    if (form.elements[name]) form.elements[name].value = value;
    form.closest("details")?.setAttribute("open", "");
  }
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

document.documentElement.classList.add("scripted");
document.querySelectorAll(".outcomes").forEach(addOutcomeKeys);
document.querySelectorAll("form[method=post]").forEach(submitOnce);
if (document.body.dataset.saved && performance.getEntriesByType("navigation")[0].type === "navigate") {
  sessionStorage.removeItem(document.body.dataset.saved);
}
document.querySelectorAll("form[data-draft]").forEach(keepDraft);

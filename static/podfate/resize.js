// Keeps the resize form's kubectl command in step with its fields.
function patch(form) {
  const spec = {};
  for (const { name, value } of form.querySelectorAll('[name^="size:"]')) {
    if (!value.trim()) continue;
    const [, group, requirement, resource, container] = name.split(":");
    let holder = spec;
    if (group !== "pod") {
      const listed = (spec[group] ??= []);
      holder = listed.find((each) => each.name === container) ?? listed[listed.push({ name: container }) - 1];
    }
    ((holder.resources ??= {})[requirement] ??= {})[resource] = value.trim();
  }
  return JSON.stringify({ spec });
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[data-resize]");
  if (!form || !target.name.startsWith("size:")) return;
  const code = form.querySelector(".command code");
  const [start] = code.textContent.split(" --patch ");
  code.textContent = `${start} --patch '${patch(form).replaceAll("'", `'"'"'`)}'`;
  form.querySelector("[data-copy]").dataset.copy = code.textContent;
});

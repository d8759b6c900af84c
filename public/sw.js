// Keeps one release of the site whole. The build puts RELEASE and FILES in front.
// A new release takes over only when the old one's tabs are closed, so those still find their
// workers.
const prefix = `joblens ${registration.scope} `;
const name = prefix + RELEASE;

addEventListener("install", (event) => {
  const fill = async (cache) => {
    await cache.addAll(["./", ...FILES].map((file) => new Request(file, { cache: "no-cache" })));
    // A page of another release, served in the middle of a deployment, must not be kept with these
    // files.
    if (!(await (await cache.match("./")).text()).includes(RELEASE))
      throw new Error("two releases");
  };
  event.waitUntil(caches.open(name).then(fill));
});

addEventListener("activate", (event) => {
  const isOld = (other) => other.startsWith(prefix) && other !== name;
  const sweep = caches
    .keys()
    .then((names) => Promise.all(names.filter(isOld).map((other) => caches.delete(other))));
  event.waitUntil(sweep.then(() => clients.claim()));
});

addEventListener("fetch", (event) => {
  const kept = (request) => caches.match(request, { cacheName: name, ignoreVary: true });
  const fresh = () => fetch(event.request);
  // The page comes from the network if it can, and names the files of its own release.
  event.respondWith(
    event.request.mode === "navigate"
      ? fresh().catch(() => kept("./"))
      : kept(event.request).then((found) => found ?? fresh()),
  );
});

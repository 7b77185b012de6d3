// Enlarged pictures, and links to the files beside the report.

const OUTLINE = [0xe5, 0x48, 0x4d]; // drawn by browser/snapshots.py

// The widest box that a screenshot outlines. The site may use the same colour, so only lines 3 pixels thick count.
async function outlineIn(picture) {
  await picture.decode();
  const { naturalWidth: width, naturalHeight: height } = picture;
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(picture, 0, 0);
  const { data } = canvas.getImageData(0, 0, width, height);
  const has = (x, y) => OUTLINE.every((value, channel) => data[4 * (y * width + x) + channel] === value);
  const startsLine = (x, y) => has(x, y) && has(x, y + 1) && has(x, y + 2) && !has(x, y - 1) && !has(x, y + 3);
  let box;
  for (let y = 0; y < height; y++) {
    for (let x = 0, length = 0; x < width; x++) {
      length = startsLine(x, y) ? length + 1 : 0;
      if (length > (box ? box.right - box.left : 8)) box = { left: x - length, right: x, top: y, bottom: y };
      else if (box?.right === x && box.left === x - length) box.bottom = y;
    }
  }
  return box;
}

// The last pass opens at the same place as this run, to compare. A picture with no outline opens where it was tapped.
async function enlarge(picture, { clientX, clientY }) {
  const zoom = byId("zoom");
  const shown = picture.getBoundingClientRect();
  const scale = picture.getAttribute("width") / shown.width;
  const [x, y] = [(clientX - shown.left) * scale, (clientY - shown.top) * scale];
  const large = Object.assign(zoom.querySelector("img"), { src: picture.src, alt: picture.alt });
  await large.decode();
  const outlined = Object.assign(new Image(), { src: (picture.closest(".screenshots")?.querySelector("img") ?? picture).src });
  const box = (await outlineIn(outlined)) ?? { left: x, right: x, top: y, bottom: y };
  zoom.showModal();
  // What is too large to centre is shown from its start.
  const offset = (start, end, room) => Math.min((start + end - room) / 2, start - 16);
  zoom.scrollTo(offset(box.left, box.right, zoom.clientWidth), offset(box.top, box.bottom, zoom.clientHeight));
}

// A page can't ask whether a file exists, but it can try to load a picture.
async function openFile(link, event) {
  event.preventDefault();
  try {
    await Object.assign(new Image(), { src: document.body.dataset.sample ?? "data:," }).decode();
    open(link.href, "_blank", "noopener");
  } catch {
    byId("elsewhere").querySelector("code").textContent = link.title;
    byId("elsewhere").querySelector("a").href = link.href;
    byId("elsewhere").showModal();
  }
}

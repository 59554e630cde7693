// Pages are functions that return a description of their elements. A string in one only ever becomes a text node or
// an attribute's value, which is what keeps users' text from being markup.

/** Describes an element, as in h('a.button', {href}, 'Open'). The attributes may be left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  const className = [...classes, attributes.class].filter(Boolean).join(' ') || null;
  return new Described(tag, {...attributes, class: className}, content);
}

class Described {
  constructor(tag, attributes, content) {
    this.tag = tag;
    this.attributes = attributes;
    this.content = content;
  }
}

const drawnFrom = new WeakMap();

/** Changes only what differs, so that focus, selection and scrolling outlast an update. */
export function draw(parent, content) {
  const wanted = [content].flat(Infinity).filter(item => item || item === 0);
  const keyed = new Map([...parent.children].map(child => [drawnFrom.get(child).attributes.key, child]));
  const keys = new Set(wanted.map(item => item.attributes?.key));
  keyed.forEach((child, key) => key !== undefined && !keys.has(key) && child.remove());

  let next = parent.firstChild;
  for (const item of wanted) {
    const key = item.attributes?.key;
    const candidate = key === undefined ? next : keyed.get(key);
    const node = fits(candidate, item) ? candidate : create(item);
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
    update(node, item);
  }
  while (next) {
    const surplus = next;
    next = next.nextSibling;
    surplus.remove();
  }
}

function fits(node, item) {
  const before = node && drawnFrom.get(node);
  return item instanceof Described
    ? before?.tag === item.tag && before.attributes.key === item.attributes.key
    : node instanceof Text;
}

function create(item) {
  return item instanceof Described ? document.createElement(item.tag) : document.createTextNode('');
}

/** Beside real attributes there are event handlers, `key`, and `drawn`, which is given the element after each update. */
function update(node, item) {
  if (node instanceof Text) {
    if (node.data !== String(item)) node.data = item;
    return;
  }
  const before = drawnFrom.get(node);
  if (before === item) return;
  drawnFrom.set(node, item);
  for (const name of Object.keys({...before?.attributes, ...item.attributes})) {
    const value = item.attributes[name];
    if (value === before?.attributes[name] || name === 'key' || name === 'drawn') continue;
    // A handler's result is dropped, because false would cancel the event.
    if (name.startsWith('on')) node[name] = event => void value?.(event);
    else if (name === 'selected') node.selected = value;
    else if (value === null || value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  draw(node, item.content);
  item.attributes.drawn?.(node);
}

let view = () => [];
let due = false;

export function mount(page) {
  view = page;
  redraw();
}

/** Draws the page again, once, however often it is asked before the next frame. */
export function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    draw(document.getElementById('app'), view());
  });
}

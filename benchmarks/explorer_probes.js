// Stopwatches that run in the notebook's page, so that Playwright's own delays are not counted.
() => {
  const frame = () => new Promise(requestAnimationFrame);
  const painted = () => frame().then(() => new Promise((resolve) => setTimeout(resolve)));
  // A message that closely follows another waits about 40 ms for TCP's delayed acknowledgement.
  const rested = () => new Promise((resolve) => setTimeout(resolve, 120)).then(painted);
  const one = (selector) => document.querySelector(selector);
  const isSynced = () => one('.inif-sync[data-state="synced"][data-idle="true"]');

  /** Resolves with the time at which a test of the page first passes. */
  const when = (test) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!test()) return;
        observer.disconnect();
        resolve(performance.now());
      });
      observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    });

  const isBlank = (text) => {
    const { top, bottom } = text.getBoundingClientRect();
    const rows = text.querySelectorAll(".inif-row");
    const [first, last] = [rows[0], rows[rows.length - 1]].map((row) => row?.getBoundingClientRect());
    return !first || first.top > top + 1 || last.bottom < bottom - 60;
  };

  async function frames(count, step, text = one(".inif-scroller"), isEmpty = isBlank) {
    const times = [];
    let blank = 0;
    let elements = 0;
    let last = await frame();
    for (let index = 0; index < count; index++) {
      step(text, index);
      const now = await frame();
      times.push(now - last);
      last = now;
      blank += isEmpty(text);
      elements = Math.max(elements, document.getElementsByTagName("*").length);
    }
    return { times, blank, elements };
  }

  const mouse = (target, type, clientX, clientY) =>
    target.dispatchEvent(new MouseEvent(type, { bubbles: true, clientX, clientY, detail: 1 }));

  window.probes = {
    /** From running the cell until the whole sample has arrived and is on screen. */
    async open() {
      const start = performance.now();
      const usable = when(() => one('.inif-scroller[data-complete="true"] [data-pos]'));
      const ran = jupyterapp.commands.execute("notebook:run-cell");
      await usable.then(painted);
      const time = performance.now() - start;
      await ran;
      return time;
    },

    /** Until Python has answered everything, and that is drawn. */
    async settled() {
      do await rested();
      while (one(".inif-explorer") && !(isSynced() && one('.inif-scroller[data-complete="true"]')));
    },

    idle: () => frames(60, () => {}),

    /** Fast wheel scrolling, with a jump of the scrollbar every tenth frame. */
    scroll: (count) =>
      frames(count ?? 300, (text, index) => {
        text.scrollTop = index % 10 ? text.scrollTop + 120 : Math.random() * 0.9 * text.scrollHeight;
      }),

    /** Up and down through the layers while wheeling along the positions, with jumps if asked. */
    scrollLens: (jumps) =>
      frames(
        300,
        (grid, index) => {
          const jump = jumps && index % 10 === 0;
          grid.scrollLeft = jump ? Math.random() * 0.9 * grid.scrollWidth : grid.scrollLeft + 120;
          grid.scrollTop = Math.abs((index % 60) - 30) * 50;
        },
        one(".inif-grid"),
        (grid) => !grid.querySelector("[data-state]") || !!grid.querySelector('[data-state="loading"]'),
      ),

    /** Until the kernel has sent nothing for half a second. */
    quiet: () =>
      new Promise((resolve) => {
        const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
        let timer = setTimeout(resolve, 500);
        kernel.iopubMessage.connect(() => {
          clearTimeout(timer);
          timer = setTimeout(resolve, 500);
        });
      }),

    /** Sweeps across the text, and then past its lower edge so that it scrolls. */
    async drag() {
      const { left, top, width, height } = one(".inif-scroller").getBoundingClientRect();
      mouse(document.elementFromPoint(left + 60, top + 20), "mousedown", left + 60, top + 20);
      const result = await frames(300, (text, index) =>
        mouse(text, "mousemove", left + ((index * 23) % width), top + Math.min(index / 150, 1.2) * height),
      );
      mouse(one(".inif-scroller"), "mouseup", left, top);
      return result;
    },

    /** Presses 1 on the selection. */
    async edit() {
      const count = () => document.querySelectorAll('.inif-underline[title^="picked"]').length;
      const before = count();
      await rested();
      const start = performance.now();
      const confirmed = when(() => count() > before && isSynced());
      one(".inif-scroller").dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
      await frame();
      return { drawn: count() > before, confirmed: (await confirmed) - start };
    },

    async search(text) {
      const box = one('[role="searchbox"]');
      await rested();
      const start = performance.now();
      const listed = when(() => /^[1-9]/.test(one(".inif-count").textContent) && one(".inif-match mark"));
      box.value = text;
      box.dispatchEvent(new InputEvent("input", { bubbles: true }));
      return (await listed) - start;
    },

    async roundTrip() {
      await rested();
      const start = performance.now();
      await window.echo();
      return performance.now() - start;
    },
  };
};

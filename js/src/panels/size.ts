import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A ref for an element that is there from the first draw, and the room inside that element. */
export function useSize() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [height, setHeight] = useState(0);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => {
      setWidth(element.clientWidth);
      setHeight(element.clientHeight);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    // The observer first reports in the next frame, and nothing would be drawn until then.
    measure();
    return () => observer.disconnect();
  }, []);

  return { ref, width, height };
}

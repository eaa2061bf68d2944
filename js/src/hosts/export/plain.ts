/** The entry point of an export that holds only its document. */
import { mount } from "../mount";
import { defineElement } from "./element";

export const define = (name: string) =>
  defineElement(name, (frame, host) => mount(frame, host, new AbortController().signal));

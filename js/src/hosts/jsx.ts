/** What build.mjs compiles JSX to. */
export { Fragment as jsxFragment, h as jsxElement } from "preact";

/**
 * What a bundle's host can do, put here by build.mjs. A branch on one of these that cannot be taken
 * is left out of the bundle, with all the components that only it draws.
 */

/** False in every export. */
declare const BUILT_FOR_PYTHON: boolean;
/** True in an export that holds only its document: no review, store, graph or agreement. */
declare const BUILT_PLAIN: boolean;

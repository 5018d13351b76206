/** Why there is no answer. `status` is the API's, or "NOT_HELD" from a saved map. One that is `passing` may mend. */
export const failure = (message, status, passing = false) =>
  Object.assign(new Error(message), { status, passing });

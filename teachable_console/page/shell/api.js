// Requests to the server. A refusal is thrown as an error whose message is meant for the user.

/** @param {string} name @param {RequestInit} [options] */
export async function request(name, options) {
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("The robot cannot be reached. Try again once it is back.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} name @param {object} [fields] */
export async function call(name, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(name, { method: "POST", headers, body: JSON.stringify(fields) })).json();
}

/** @param {number} id */
export const viewPicture = (id) => `api/views/${id}`;

/** @param {number} id */
export const sightingPicture = (id) => `api/sightings/${id}`;

/** Its last sighting, or else a lesson of its label. @param {MapEntry} entry */
export const entryPicture = ({ id, pictured }) => `api/entries/${id}?sighting=${pictured}`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Returns a function that runs `load`. Calls made while it runs become one more run afterwards,
 * so that an old reply never replaces a newer one.
 * @param {() => Promise<void>} load
 */
export function oneAtATime(load) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await load();
      }
    } finally {
      running = false;
    }
  };
}

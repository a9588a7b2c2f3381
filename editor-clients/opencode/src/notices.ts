/** The event that carries a warning from OpenCode's server to its terminal. */

export const NOTICES = {
  id: "compactd",
  methods: {},
  events: {
    warning: {
      schema: { type: "object", properties: { message: { type: "string" } }, required: ["message"] },
    },
  },
} as const;

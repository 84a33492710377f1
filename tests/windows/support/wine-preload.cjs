// Loaded into every Node under Wine. Wine 8 lacks the socket options for keep-alive timing, so a
// socket that asks for them cannot connect.

require("node:net").Socket.prototype.setKeepAlive = function () {
  return this;
};

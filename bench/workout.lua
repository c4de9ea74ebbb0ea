-- Exercises Lua's compiler, virtual machine, collector and libraries. Its output is the same on every run.
local function show(...) print(table.concat({ string.format(...) })) end

local words = {}
for i = 1, 3000 do words[i] = ("%x"):format(i * 2654435761 % 2 ^ 24 // 1 | 0):rep(i % 3 + 1, "-") end
table.sort(words, function(a, b) return #a == #b and a < b or #a < #b end)
local text = table.concat(words, " ")
show("%d %s", #text, select(2, text:gsub("%f[%w](%d+)(%a)", "%2%1")))
for word in text:sub(1, 80):gmatch("%S+") do io.write(word:upper():reverse(), ";") end
show("%q %5.2f %a %s", "a\0\n\"", math.pi, 0.1, utf8.char(228, 8364, 66376))
show("%s", table.concat({ string.unpack("<i3zd", string.pack("<i3zd", -5, "hi", 2.5)) }, ","))

local source = "local t = {} for i = 1, 50 do if i % 2 == 0 and i ~= 4 then goto next end t[#t + 1] = i << 2 ::next:: end return #t, ..."
show("%s %s", load(string.dump(load(source)), "dump", "b")("extra"))
show("%s", select(2, load("x = = 1", "=broken")))

local vector = {}
vector.__add = function(a, b) return setmetatable({ n = a.n + b.n }, vector) end
vector.__index = function(_, key) return key .. "?" end
vector.__close = function(self) io.write("closed ", self.n, "\n") end
do
  local sum <close> = setmetatable({ n = 1 }, vector) + setmetatable({ n = 2.5 }, vector)
  show("%s %s", sum.n, sum.missing)
end

local squares = coroutine.wrap(function() for i = 1, 5 do pcall(coroutine.yield, i * i) end error({ code = 7 }) end)
for _ = 1, 5 do io.write(squares(), " ") end
show("%d %s", select(2, pcall(squares)).code, select(2, pcall(function() return #nil end)):match("attempt.*"))

for _, mode in ipairs({ "generational", "incremental" }) do
  collectgarbage(mode)
  local weak, finalised = setmetatable({}, { __mode = "v" }), 0
  for i = 1, 20000 do weak[i] = setmetatable({ tostring(i) }, { __gc = function() finalised = finalised + 1 end }) end
  collectgarbage()
  collectgarbage()
  show("%d %s", finalised, next(weak))
end

math.randomseed(42)
show("%d %.10g %s %d", math.random(1000), math.fmod(1e10, 7) + math.log(8, 2), math.tointeger(3.0), debug.getinfo(1).currentline)
local file = io.tmpfile()
file:write("12 0x1F rest\nline")
file:seek("set")
show("%s %s %s %s", file:read("n", "n", "l", "a"))
show("%s %s", os.date("!%Y-%m-%d", 86400 * 365), table.unpack(table.move({ 1, 2, 3 }, 1, 3, 2), 4))

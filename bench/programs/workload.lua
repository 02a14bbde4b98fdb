local sum = 0
local function note(value) sum = sum * 31 + value end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end
note(fib(24))

local composite = {}
for i = 1, 100000 do composite[i] = false end
for i = 2, #composite do
  if not composite[i] then
    note(i)
    for multiple = i * i, #composite, i do composite[multiple] = true end
  end
end

local state = 1
local function random()
  state = (state * 1103515245 + 12345) & 0x7fffffff
  return state >> 8
end

local counts = {}
for _ = 1, 20000 do
  local key = "key" .. random() % 2000
  counts[key] = (counts[key] or 0) + 1
end
for i = 0, 1999 do note(counts["key" .. i] or 0) end

local values = {}
for i = 1, 8000 do values[i] = random() end
table.sort(values, function(a, b) return a > b end)
for i = 1, #values do note(values[i]) end

return sum

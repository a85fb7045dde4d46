# Serves jobs as package protocol describes them, for ABX actions in PowerShell.
$ErrorActionPreference = 'Stop'
$maxLogLines = 201 # the parent says that it cut the rest

# These were for the runtime, which has read them.
Get-ChildItem Env: | Where-Object Name -NotIn PSModulePath, SYSTEMROOT | Remove-Item

# The protocol gets streams of its own, out of reach of [Console]::WriteLine.
$utf8 = [Text.UTF8Encoding]::new($false)
$jobs = [IO.StreamReader]::new([Console]::OpenStandardInput(), $utf8)
$messages = [IO.StreamWriter]::new([Console]::OpenStandardOutput(), $utf8)
[Console]::SetOut([Console]::Error)

function Send($message) {
    $messages.WriteLine((ConvertTo-Json $message -Compress))
    $messages.Flush()
}

# This runs in a runspace of its own for each job, and yields log lines and then the result.
$call = {
    param($job)
    function ConvertTo-LogLine($record) {
        $level = switch ($record.GetType().Name) { WarningRecord { 'warn' } ErrorRecord { 'error' } DebugRecord { 'debug' } default { 'log' } }
        @{ Log = @{ level = $level; message = "$record" } }
    }
    $context = [pscustomobject]@{}
    Add-Member -InputObject $context ScriptMethod getSecret {
        param($value)
        if ($value -isnot [string] -or $value.StartsWith('((secret:')) { throw 'a hook is given no secrets' }
        $value
    }
    Add-Member -InputObject $context ScriptMethod request { throw 'it calls the API of Aria, which a hook here cannot' }

    $syntaxErrors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($job.Script, 'hook', [ref]$null, [ref]$syntaxErrors)
    if ($syntaxErrors) {
        return @{ Done = @{ Failure = $syntaxErrors[0].Message; Line = $syntaxErrors[0].Extent.StartLineNumber } }
    }
    $maps = [Collections.Generic.List[object]]::new()
    try {
        & {
            . $tree.GetScriptBlock()
            if (-not (Test-Path ('Function:' + $job.Entrypoint))) { throw "it has no function $($job.Entrypoint)" }
            & $job.Entrypoint $context $job.Input
        } *>&1 | ForEach-Object {
            # All that a function does not capture is its output, so the last map is what it returns.
            if ($_ -is [Collections.IDictionary] -or $_ -is [Management.Automation.PSCustomObject]) { $maps.Add($_) }
            elseif ($null -ne $_) { ConvertTo-LogLine $_ }
        }
    } catch {
        $line = if ($_.InvocationInfo.ScriptName -eq 'hook') { $_.InvocationInfo.ScriptLineNumber } else { 0 }
        $limit = if ($_.Exception.GetBaseException() -is [OutOfMemoryException]) { 'memory' } else { '' }
        return @{ Done = @{ Failure = "$_"; Line = $line; Limit = $limit; Spent = [bool]$limit } }
    }
    $left = @{ tags = $job.Input.tags; customProperties = $job.Input.customProperties }
    $returned = if ($maps.Count) { ConvertTo-Json $maps[-1] -Compress -Depth 8 } else { '' }
    @{ Done = @{ Left = ConvertTo-Json $left -Compress -Depth 8; Returned = $returned } }
}

function Invoke-Job($job) {
    $shell = [powershell]::Create().AddScript($call).AddArgument($job)
    $results = [Management.Automation.PSDataCollection[psobject]]::new()
    $shell.Runspace | Out-Null # opened before the script's time starts
    $running = $shell.BeginInvoke([Management.Automation.PSDataCollection[psobject]]::new(), $results)
    $inTime = $running.AsyncWaitHandle.WaitOne([timespan]::FromTicks($job.Timeout / 100))
    $done = if ($inTime) { @{ Failure = 'it exited without returning' } } else { @{ Limit = 'time'; Spent = $true } }
    foreach ($index in 0..([Math]::Min($results.Count, $maxLogLines))) {
        if ($index -lt $results.Count -and $results[$index].Log) { Send $results[$index] }
    }
    if ($inTime) {
        if ($results.Count -and $results[$results.Count - 1].Done) { $done = $results[$results.Count - 1].Done }
        $shell.Dispose()
    }
    $done
}

# ConvertFrom-Json would turn text that looks like a date into one.
function ConvertFrom-Element($element) {
    switch ($element.ValueKind) {
        Object {
            $names = @($element.EnumerateObject() | ForEach-Object Name)
            # A hashtable ignores case, as scripts expect, unless that would lose a key.
            $map = if (@($names | Sort-Object -Unique).Count -eq $names.Count) { @{} } else { [hashtable]::new() }
            foreach ($property in $element.EnumerateObject()) { $map[$property.Name] = ConvertFrom-Element $property.Value }
            $map
        }
        Array { , @(foreach ($item in $element.EnumerateArray()) { , (ConvertFrom-Element $item) }) }
        String { $element.GetString() }
        Null { $null }
        default { ConvertFrom-Json $element.GetRawText() }
    }
}

# A first job takes long to compile what it needs, which must not count against a script.
Invoke-Job @{ Script = 'function f { @{} }'; Entrypoint = 'f'; Timeout = 30e9; Input = @{} } | Out-Null
Send @{ Ready = $true }
while ($text = $jobs.ReadLine()) {
    Send @{ Done = Invoke-Job (ConvertFrom-Element ([Text.Json.JsonDocument]::Parse($text).RootElement)) }
}

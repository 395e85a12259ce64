# shijimi's PowerShell integration: reports each command, its exit code and the directory.

if ($env:SHIJIMI_SHELL_INTEGRATION -ne '0' -and -not (Test-Path variable:global:__Shijimi)) {
    $global:__Shijimi = @{ Nonce = $env:SHIJIMI_NONCE; Prompt = $function:prompt; Ran = $false; LastError = $null }

    function global:__ShijimiMark([string] $Body) {
        [Console]::Write("$([char]27)]$Body$([char]7)")
    }

    function global:__ShijimiEscape([string] $Text) {
        [regex]::Replace($Text, '[\\;\x00-\x1f]', { '\x{0:x2}' -f [int][char]$args[0].Value })
    }

    function global:prompt {
        $succeeded = $global:?
        $state = $global:__Shijimi
        if ($state.Ran -or -not $state.ContainsKey('ReadLine')) {
            # $LASTEXITCODE is only a program's. A cmdlet that fails leaves it stale, and adds an error record.
            $code = 0
            if (-not $succeeded) {
                $newError = $global:Error.Count -gt 0 -and -not [object]::ReferenceEquals($global:Error[0], $state.LastError)
                $programCode = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
                $code = if ($programCode -and -not $newError) { $programCode } else { 1 }
                $last = Get-History -Count 1
                if ($last -and $last.ExecutionStatus -eq 'Stopped') { $code = 130 }
            }
            __ShijimiMark "133;D;$code;nonce=$($state.Nonce)"
        }
        $state.Ran = $false
        if ($PWD.Provider.Name -eq 'FileSystem') {
            __ShijimiMark "633;P;Cwd=$(__ShijimiEscape $PWD.ProviderPath);$($state.Nonce)"
        }
        __ShijimiMark "133;A;nonce=$($state.Nonce)"
        # Makes $? false again for the user's own prompt.
        if (-not $succeeded) { Write-Error 'failed' -ErrorAction Ignore }
        & $state.Prompt
    }

    if (Test-Path function:PSConsoleHostReadLine) {
        $global:__Shijimi.ReadLine = $function:PSConsoleHostReadLine
        function global:PSConsoleHostReadLine {
            $line = & $global:__Shijimi.ReadLine
            $state = $global:__Shijimi
            if ("$line".Trim()) {
                $state.Ran = $true
                $state.LastError = if ($global:Error.Count -gt 0) { $global:Error[0] }
                __ShijimiMark "633;E;$(__ShijimiEscape $line);$($state.Nonce)"
                __ShijimiMark "133;C;nonce=$($state.Nonce)"
            }
            $line
        }
    }

    function global:shijimi-agent-status {
        param([Parameter(Mandatory)] [ValidateSet('running', 'waiting', 'done', 'failed', 'unknown')] [string] $State)
        $words = @{ running = 'working'; waiting = 'blocked'; done = 'done'; failed = 'error'; unknown = 'clear' }
        __ShijimiMark "7501;state=$($words[$State])"
    }
}
Remove-Item env:SHIJIMI_NONCE, env:SHIJIMI_SCRIPT -ErrorAction Ignore
